SELECT max(active_order) FROM runs
