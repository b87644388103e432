"""Retrying or cancelling many executions: a plan for all, and then a transaction for each."""
