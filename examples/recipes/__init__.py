"""Whole workflows to copy. Each runs with no server: `python -m examples.recipes.NAME`."""
