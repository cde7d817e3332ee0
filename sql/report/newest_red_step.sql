SELECT s.position, s.step FROM runs c CROSS JOIN ticks s ON s.run = c.id
WHERE c.id = ?1 AND s.position = (SELECT max(position) FROM ({red_steps}))
