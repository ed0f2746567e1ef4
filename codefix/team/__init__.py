"""A deployment that a team shares: people, their limits, the queue and the workers. It needs the `team` extra."""
