"""What the lists of executions share: their filters, their rows, and groups of failures."""
