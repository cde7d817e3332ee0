SELECT title FROM ticks WHERE run = ?1 AND position <= ?2 AND title IS NOT NULL ORDER BY position DESC LIMIT 1
