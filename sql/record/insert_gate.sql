INSERT INTO gates (
    tick_id, ordinal, gate, ok, not_run, unconfigured, skipped, timed_out, on_fail, phase, kind, command, observed,
    exit_code, duration_ms, finding_count, error, tests_passed, tests_failed, tests_skipped, output_sha256, tests_sha256,
    runner
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
