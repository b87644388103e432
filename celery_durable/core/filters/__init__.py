"""Event filters: how they are written, what they match, and how they are indexed."""
