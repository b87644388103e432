"""Erasing on request. Unlike `retention`, it leaves no trace, and it says what is in its way."""
