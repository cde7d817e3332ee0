SELECT gate, ok, not_run, unconfigured, skipped, timed_out, on_fail, phase, kind, command, observed, exit_code,
       duration_ms, finding_count, error, tests_passed, tests_failed, tests_skipped, runner, output_sha256, tests_sha256
FROM gates WHERE tick_id = ?1 ORDER BY ordinal
