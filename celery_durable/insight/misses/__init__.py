"""Near misses: events that nearly settled a wait, and why they did not."""
