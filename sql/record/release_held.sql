UPDATE ticks SET evidence = 'kept' WHERE run = ?1 AND iteration = ?2 AND evidence = 'held'
