DELETE FROM prune_log WHERE id <= last_insert_rowid() - 10000
