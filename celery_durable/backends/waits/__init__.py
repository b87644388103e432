"""Opening waits, and settling them with events or at their deadlines.

To add a kind of wait:

1. Add it to `core.states.Kind`, and its method to `Context`. Every wait is a row of `durable_steps`
   that is not settled yet, so the runner, the park and the sweeper need not know its kind.
2. If an event settles it, it is a handle: `core.api.children.Child` is an example. If only time
   does, follow `Context.sleep`, which needs no SQL of its own.
3. If something else settles it, write that transaction here. It calls `delivery.lock_executions`
   and `checkpoints.write_record`. Then it calls `scheduling.wake` for a row whose `awaiting` is
   that key, and runs `RAISE_VERSION` for any other. What a pass calls also goes in `core.store`
   and `backends.store`, and a new table in `backends.schema` and a migration.
4. If it has rows of its own, remove them wherever a wait can go: at a timeout (`deadlines`), at a
   retry or `continue_as_new` (`checkpoints.forget`), and at an end or a cancel (`scheduling.end`).
   Those last two cannot import this package, so put the statements that they need in `executions`.
   `endings.finish` opens a transaction only if there is more to write than the end, so tell it.
5. Describe it in `insight.explanations`, and add a scenario to the crash sweep in `tests/proof`.
"""
