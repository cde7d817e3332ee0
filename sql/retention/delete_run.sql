DELETE FROM test_marks WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM gates WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM changed_files WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM git_facts WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM signals WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM usage WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM files WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM acceptances WHERE tick_id IN (SELECT id FROM ticks WHERE run = ?1);
DELETE FROM ticks WHERE run = ?1;
DELETE FROM keel_records WHERE run = ?1;
UPDATE issues SET run_count = run_count - 1 WHERE id = (SELECT issue_id FROM runs WHERE id = ?1);
DELETE FROM runs WHERE id = ?1
