"""Queries for people: the API, the command line and the dashboard. None of them locks."""
