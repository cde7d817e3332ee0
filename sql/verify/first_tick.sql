SELECT min(tick) FROM ticks WHERE run = ?1
