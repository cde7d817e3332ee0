SELECT 1 FROM ticks WHERE issue_id = ?1 AND tick = ?2 AND evidence <> 'pruned'
