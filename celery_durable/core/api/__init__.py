"""What a task's code calls: `ctx`, and the handles that it returns."""
