"""Running a task's function against its history. `runner` is the place to start.

A pass reads back what an earlier one saw, and never works it out again. Three columns hold what the
records alone would not tell. Workers of the first release ignore them.

- `seen` has a payload or arguments as they were first validated, and new fields' random defaults.
  It is written before the pass does anything that could rest on it (`recall`).
- `tries` has how far the last try got, and the failures that each retry cleared, so that an earlier
  try can be replayed for its undos (`tries`). It also keeps outcomes that the database refused
  (`refusals`).
- `unread` has the subscriptions and turns that the task has not read (`core.unread`).
"""
