SELECT run, position FROM ticks WHERE issue_id = ?1 AND tick = ?2
