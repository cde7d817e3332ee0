-- The ticks from id ?1 to ?2 whose rows disagree with each other in columns that no digest covers.
WITH wrong (tick_id) AS (
    SELECT t.id FROM ticks t JOIN runs r ON r.id = t.run WHERE t.id BETWEEN ?1 AND ?2 AND t.issue_id <> r.issue_id
    UNION SELECT t.id FROM usage u JOIN ticks t ON t.id = u.tick_id
          WHERE u.tick_id BETWEEN ?1 AND ?2 AND u.issue_id <> t.issue_id
    UNION SELECT t.id FROM git_facts g JOIN ticks t ON t.id = g.tick_id
          WHERE g.tick_id BETWEEN ?1 AND ?2
            AND (g.run <> t.run OR g.clean_iteration <> (t.iteration IS NOT NULL AND g.dirty IS 0)
                 OR g.change_id IS NULL
                    AND coalesce(g.patch_base, g.patch_sha256, g.run_change_id, g.issue_change_id) IS NOT NULL)
    UNION SELECT t.id FROM files f JOIN output_folders o ON o.id = f.folder_id JOIN ticks t ON t.id = f.tick_id
          WHERE f.tick_id BETWEEN ?1 AND ?2 AND f.kept AND o.issue_id <> t.issue_id

    -- The ordinals of each list must count from 0 without gaps.
    UNION SELECT tick_id FROM gates WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM changed_files WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM signals WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM reasons WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM acceptances WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM files WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM test_marks WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id, gate HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM gate_output WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id, gate HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)
    UNION SELECT tick_id FROM test_results WHERE tick_id BETWEEN ?1 AND ?2
          GROUP BY tick_id, gate HAVING min(ordinal) <> 0 OR max(ordinal) >= count(*)

    -- There must be no stray rows. No command would read them, but a user's SQL would.
    UNION SELECT tick_id FROM test_marks m WHERE tick_id BETWEEN ?1 AND ?2
            AND NOT EXISTS (SELECT 1 FROM gates WHERE tick_id = m.tick_id AND ordinal = m.gate)
    UNION SELECT tick_id FROM reasons r WHERE tick_id BETWEEN ?1 AND ?2
            AND (NOT EXISTS (SELECT 1 FROM audits WHERE tick_id = r.tick_id)
                 OR path IS NULL AND coalesce(finding_id, line, subject, fingerprints) IS NOT NULL)
    UNION SELECT tick_id FROM changed_files c WHERE tick_id BETWEEN ?1 AND ?2
            AND NOT EXISTS (SELECT 1 FROM git_facts WHERE tick_id = c.tick_id AND files_known)
    UNION SELECT t.id
          FROM (SELECT tick_id FROM gate_output WHERE tick_id BETWEEN ?1 AND ?2
                UNION SELECT tick_id FROM test_results WHERE tick_id BETWEEN ?1 AND ?2
                UNION SELECT tick_id FROM patches WHERE tick_id BETWEEN ?1 AND ?2
                UNION SELECT tick_id FROM files WHERE tick_id BETWEEN ?1 AND ?2 AND kept) e
          CROSS JOIN ticks t ON t.id = e.tick_id WHERE t.evidence = 'pruned'

    UNION SELECT id FROM ticks t WHERE id BETWEEN ?1 AND ?2 AND evidence_bytes <> CASE WHEN evidence = 'pruned' THEN 0 ELSE
          (SELECT total(length(CAST(text AS BLOB))) FROM gate_output WHERE tick_id = t.id)
          + (SELECT total(length(CAST(name || coalesce(message, '') AS BLOB))) FROM test_results WHERE tick_id = t.id)
          + (SELECT total(octet_length(text)) FROM patches WHERE tick_id = t.id)
          + (SELECT total(bytes) FROM files WHERE tick_id = t.id AND kept) END
)
SELECT r.issue_id, t.tick FROM wrong CROSS JOIN ticks t ON t.id = tick_id JOIN runs r ON r.id = t.run
JOIN issues i ON i.id = r.issue_id
