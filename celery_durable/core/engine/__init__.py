"""Running a task's function against its history. `runner` is the place to start."""
