"""Output, and the replies that share its table."""
