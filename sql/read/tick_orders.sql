SELECT tick_order FROM ticks WHERE run = ?1 ORDER BY position DESC LIMIT ?2
