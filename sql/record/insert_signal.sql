INSERT INTO signals (tick_id, ordinal, kind, level, subject, detail) VALUES (?, ?, ?, ?, ?, ?)
