"""Limits: who holds each, who waits, and who is next.

A gate is one limit for one value, and its row is the lock. A ticket is an execution's permit for a
list of gates, or its place in line for one. It belongs to the execution and not to a claim, so a
crash changes nothing. Replay takes none: `Pass.before_new_work` takes those of the blocks that the
code is in, and only when there is work to do.

- While nobody is in line, a permit is taken in one round trip, and is freed with the step's record
  (`shortcuts`).
- Otherwise whoever frees a permit admits and wakes the next, in the same transaction (`desk`).
  `lines` says how the next is found.
- A start or a cancel may be in a caller's transaction, so it locks no gate. It leaves a note, which
  is acted on after the commit (`reviews`).
- Each claim checks the task's own limits, however the execution came to be runnable. With no room
  it is `pending` again, with no timer (`runtime.passes.admission`).
- When a rate has room again, the gate's `due_at` has come, and the sweeper serves it (`upkeep`).
  A waiter that is woken counts towards the rate from then until a period after it has run.
- Each worker stores the numbers that it has imported (`upkeep`), and at its start wakes those who
  wait for a limit that it lacks (`rechecks`).

Whoever holds a gate waits for no other lock: it stops, and goes on in a new transaction.
People see limits through `reads.limits`, and `insight.cycles` finds those who wait for each other.
"""
