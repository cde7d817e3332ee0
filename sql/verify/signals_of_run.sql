SELECT s.kind, s.level, s.subject, s.detail, t.tick FROM ticks t JOIN signals s ON s.tick_id = t.id
WHERE t.run = ?1 AND s.level <> 'note' ORDER BY t.position, s.ordinal
