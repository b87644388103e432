"""Driving an `async def` body. Each of its asyncio tasks is a branch. Begin with `driver`.

The driver is the `body` of the same runner as a `def` task has, and no `ctx` call has a second
implementation. `AsyncContext` leaves the call of a `Context` with `callers`, and the driver makes
it between turns of the thread's loop.

- A call that raises `Suspend` blocks only its branch, and is made again when there is news of it.
  A step's call leaves its function to `steps`, and is made again once that is recorded.
- The driver hands over one outcome, and lets the body run until every branch is at rest, which it
  tells by `peeking`. Where there was a choice of outcome, `order` stores it before any new work.
- When no branch can go on, `waiting` joins their parks. The row is parked on one key, with the
  earliest timer. The other keys are marked `ANY_BRANCH`, and each of them wakes it too.
"""
