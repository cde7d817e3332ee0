SELECT digest, tick FROM ticks WHERE run = ?1 AND position = ?2
