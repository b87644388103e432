"""The parts of an execution's page."""
