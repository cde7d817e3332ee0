INSERT INTO prune_log (pruned_at, ticks, files, runs, bytes, error) VALUES (?, ?, ?, ?, ?, ?)
