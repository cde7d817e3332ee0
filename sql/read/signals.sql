SELECT kind, level, subject, detail FROM signals WHERE tick_id = ?1 ORDER BY ordinal
