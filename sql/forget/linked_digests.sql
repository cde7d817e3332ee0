-- A run may have grown after the next one began and took its digest.
SELECT previous_digest FROM runs WHERE issue_id = ?1 AND began_order > ?2 AND previous_uid = ?3
