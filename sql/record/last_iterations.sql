SELECT position FROM ticks WHERE run = ?1 AND iteration IS NOT NULL ORDER BY iteration DESC LIMIT 2
