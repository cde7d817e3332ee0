SELECT (SELECT evidence_bytes FROM totals)
    IS (SELECT coalesce(sum(evidence_bytes), 0) FROM ticks) + (SELECT coalesce(sum(evidence_bytes), 0) FROM starts)
