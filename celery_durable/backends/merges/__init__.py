"""Merging starts: `Unique`, `Debounce` and `Batch`, and events that start their addressee."""
