"""A support chat whose agent asks before it pays a refund. `make agent` runs it."""
