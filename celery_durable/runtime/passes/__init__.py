"""What a pool process does with a durable task's message. `arrivals` comes first.

From the claim to the user's function, control passes through Celery twice, so that its signals,
hooks and canvas work:

1. A worker calls the task's tracer, which `compat.tracers.Traced` has wrapped in `arrivals.trace`.
   That claims the execution.
2. `CeleryPass.trace` calls Celery's tracer, which calls the task, a `tasks.base.DurableWrapper`.
3. That calls `CeleryPass.run`, which starts a `Runner`, whose `body` is `CeleryPass._body`.
4. That makes the `ctx`, and calls the base class's `__call__`. Celery ends up in the task's `run`,
   which `tasks.decorator` has made. Its `tasks.body.Body` calls the user's function with the `ctx`.

A claim usually has one pass. If the wait is settled just as it parks, the runner keeps the claim
and calls the function again. A claim that only reports an end has none. `CeleryPass`,
`around_pass` and the `passes` column go by the claim.

For `self.replace`, `replacing` takes the call over and `backends.replacements` stores it. A canvas
then runs in `canvases`.
"""
