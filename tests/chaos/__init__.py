"""Real workers under random faults, and the recovery times: `python -m tests.chaos --help`."""
