"""Limits: who holds each, who waits, and who is next."""
