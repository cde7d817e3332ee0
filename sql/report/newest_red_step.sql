SELECT s.position, s.step FROM runs r CROSS JOIN ticks s ON s.run = r.id
WHERE r.id = ?1 AND s.position = ({red_step})
