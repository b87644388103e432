"""Making the blocking calls for an event loop, which must go on meanwhile."""
