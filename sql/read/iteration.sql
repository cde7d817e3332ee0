SELECT position FROM ticks WHERE run = ?1 AND iteration = ?2
