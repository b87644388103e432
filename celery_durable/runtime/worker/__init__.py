"""What a worker's main process does: sweep, watch its pool, and obey commands."""
