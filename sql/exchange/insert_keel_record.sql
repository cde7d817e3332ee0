INSERT INTO keel_records (run, record) VALUES (?1, ?2)
