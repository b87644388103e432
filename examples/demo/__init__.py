"""A refund that waits for approval and outlives its worker. Run it with `make demo`."""
