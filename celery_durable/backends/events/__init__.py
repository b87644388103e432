"""Storing events in the order of sending. `waits` delivers them."""
