"""Erasing on request. Unlike `retention`, it takes every row, and says what is in its way."""
