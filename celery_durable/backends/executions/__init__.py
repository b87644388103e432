"""The transactions that move an execution from its start to its end."""
