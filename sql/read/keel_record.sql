SELECT record FROM keel_records WHERE run = ?1
