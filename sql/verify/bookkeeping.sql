-- Ticks whose rows disagree with each other in columns that no digest covers. Lists count from 0 without gaps.
SELECT t.tick FROM runs r JOIN ticks t ON t.run = r.id
WHERE r.issue_id = ?1 AND (
    t.issue_id <> r.issue_id
    OR EXISTS (SELECT 1 FROM usage WHERE tick_id = t.id AND issue_id <> t.issue_id)
    OR EXISTS (SELECT 1 FROM git_facts WHERE tick_id = t.id
               AND (run <> t.run OR clean_iteration <> (t.iteration IS NOT NULL AND dirty IS 0)))
    OR (SELECT min(ordinal) <> 0 OR max(ordinal) + 1 <> count(*) FROM gates WHERE tick_id = t.id)
    OR (SELECT min(ordinal) <> 0 OR max(ordinal) + 1 <> count(*) FROM changed_files WHERE tick_id = t.id)
    OR (SELECT min(ordinal) <> 0 OR max(ordinal) + 1 <> count(*) FROM signals WHERE tick_id = t.id)
    OR (SELECT min(ordinal) <> 0 OR max(ordinal) + 1 <> count(*) FROM files WHERE tick_id = t.id)
    OR EXISTS (SELECT 1 FROM test_marks WHERE tick_id = t.id
               GROUP BY gate HAVING min(ordinal) <> 0 OR max(ordinal) + 1 <> count(*))
    OR EXISTS (SELECT 1 FROM gate_output WHERE tick_id = t.id
               GROUP BY gate HAVING min(ordinal) <> 0 OR max(ordinal) + 1 <> count(*))
    OR EXISTS (SELECT 1 FROM test_results WHERE tick_id = t.id
               GROUP BY gate HAVING min(ordinal) <> 0 OR max(ordinal) + 1 <> count(*))
    OR EXISTS (SELECT 1 FROM files f JOIN output_folders o ON o.id = f.folder_id
               WHERE f.tick_id = t.id AND f.kept AND o.issue_id <> t.issue_id)
    -- Rows that no command reads, but that SQL would.
    OR EXISTS (SELECT 1 FROM test_marks m WHERE tick_id = t.id
               AND NOT EXISTS (SELECT 1 FROM gates WHERE tick_id = t.id AND ordinal = m.gate))
    OR EXISTS (SELECT 1 FROM changed_files WHERE tick_id = t.id)
        AND NOT EXISTS (SELECT 1 FROM git_facts WHERE tick_id = t.id AND files_known)
    OR t.evidence = 'pruned' AND (EXISTS (SELECT 1 FROM gate_output WHERE tick_id = t.id)
                                  OR EXISTS (SELECT 1 FROM test_results WHERE tick_id = t.id))
    OR t.evidence_bytes <>
        (SELECT total(length(CAST(text AS BLOB))) FROM gate_output WHERE tick_id = t.id)
        + (SELECT total(length(CAST(name || coalesce(message, '') AS BLOB))) FROM test_results WHERE tick_id = t.id)
        + (SELECT total(bytes) FROM files WHERE tick_id = t.id AND kept)
)
