"""Opening waits, and settling them with events or at their deadlines."""
