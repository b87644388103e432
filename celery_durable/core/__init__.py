"""The rules of an execution. It imports neither Celery nor SQLAlchemy.

The code uses the terms of docs/index.md, and these:

- wait: A key whose outcome comes from outside: an event, a child's end or a time.
- subscription: A wait's registered interest in events, by name and filter.
- token: The random value that marks a claim.
- hint: A broker message that names a row to look at. It may be lost or doubled.
- grace: How long a hint is given to arrive, `durable_redeliver_after`. An event that is
  undispatched after it is "neglected", and a sweeper dispatches it.
- heartbeat: The thread in each process that renews its leases.
- record: What is stored under a key.
- attempt: One run of a step's function.
- settle: To give a wait its outcome, which is final: an event, a timeout or a close.
- poll: To read a wait from its pass, fix its deadline, and time it out if that has passed.
- wake: To let a parked execution run, and hint it.
- hand over: To give up a claim so that another pass goes on at once, as at a warm shutdown.
- recovery: A claim that follows a worker's death or a lapsed lease.
- end: An execution's outcome: completed, failed or cancelled. It is "ending" when it is certain to
  fail or be cancelled, and only undos are left to run.
- restart: A call of `executions.retry`.
- blamed: The steps whose failures caused the task's. A retry runs them again.
- report: To tell Celery of an end, so that it stores the result and continues the canvas.
- announce: To tell the result backend and monitors of a passing state. It may be lost.
- route: The Celery options that are needed to publish an execution's hints.
- canvas: Its other options, such as links and the rest of its chain.
- handle: What `subscribe`, `listen`, `cancel_on` and `start` return. Its "interest" says which
  events it takes.
- turn: One call of a stream's `next`, which has a record of its own.
- group: A `wait_any` or `wait_all`. Its handles are its "members".
- map: A call of `ctx.map`. Its "members" are the waits for its children, and its "window" is those
  that have started and not ended.
- carried: Kept by `continue_as_new`, which begins a new "generation" of the history.
- envelope: An event that is checked and encoded, but not yet stored.
- outbox: Where an event waits until its sender's transaction has committed.
- dispatch: To find the executions that an event may concern, and "offer" it to their waits. To
  "deliver" it is to settle those that match.
- scan: A subscription's look through the events that were already stored.
- bucket: A hash of an event's name and of the values that a filter requires. The filter's "shape"
  is their paths.
- hold: A note that an event or a hint is owed to an execution whose row was locked.
- fan-out: The dispatch, page by page, of a broadcast that has many subscribers.
- unit of work: A function that runs as a transaction, and is safe to repeat.
- outer transaction: The caller's own, which the store's writes "join".
- host: What the runtime gives a pass, so that `core` need not know Celery.
- tracer: Celery's function that runs one message, with its signals and hooks.
"""
