"""Finding executions by their labels, times, errors, steps and text.

Every filter goes through `pages`. `backends.reads.candidates` applies those that SQL can. Errors,
steps and text are judged in Python, since values may be encrypted. No index has `created_at`, so
times are found by bisecting `seq`.
"""
