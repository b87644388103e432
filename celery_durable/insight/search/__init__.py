"""Finding executions by their labels, times, errors, steps and text."""
