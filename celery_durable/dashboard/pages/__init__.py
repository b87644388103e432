"""The pages. Each reads a bounded number of rows, and of each value only its start."""

ROWS = 50
