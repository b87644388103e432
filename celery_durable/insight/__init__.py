"""Read models for people: counts, recent events, and why an execution is not moving."""
