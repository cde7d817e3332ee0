-- Lets a connection read a store of format 2 as one of today's format, without writing to it.
-- A name in the temporary schema hides the same name in the store.
CREATE TEMP VIEW ticks AS SELECT *, NULL AS blocked FROM main.ticks;
CREATE TEMP VIEW audits AS SELECT *, NULL AS checks FROM main.audits;
CREATE TEMP VIEW reasons AS
SELECT *, NULL AS finding_id, NULL AS path, NULL AS line, NULL AS subject, NULL AS fingerprints FROM main.reasons;
CREATE TEMP TABLE acceptances (
    tick_id INTEGER, ordinal INTEGER, finding_id, kind, detail, path, line, tree, accepted_by, why, made_here,
    PRIMARY KEY (tick_id, ordinal)
);
