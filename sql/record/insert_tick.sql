INSERT INTO ticks (
    issue_id, run, tick, position, evidence, evidence_bytes, tick_order, recorded_at, origin, iteration, step, status,
    commit_id, implementer, title, pull_request, redactions, failure, digest_version, digest
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
