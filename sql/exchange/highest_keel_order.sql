SELECT max(active_order) FROM runs WHERE active_order < 0
