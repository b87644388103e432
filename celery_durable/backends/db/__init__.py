"""Connections and transactions. Nothing here knows what an execution is."""
