"""Merging starts: `Unique`, `Debounce` and `Batch`, and events that start their addressee.

Each task and value has one row, its slot, which points at the open execution. A start locks the
slot, and its rule joins, changes or follows that execution (`rules`). To change one that has not
begun it locks that too, which settles the race with the claim. A successor has no timer until its
predecessor has ended.

A caller's transaction may hold a slot for long, so nobody who could hold others up takes one. They
leave a chore, which `tidying` does after the commit, or else the sweeper does.

- An end leaves one, so that the successor is woken, unread events are passed on (`mail`), and an
  idle slot is deleted.
- A start leaves one, to find an end by a worker of the first release, which leaves none. The pause
  between its looks doubles, up to a day.
- A dispatcher leaves one for a trigger's start, which merges once all earlier events of that name
  are dispatched.
- A send to a signature in a caller's transaction leaves one, so that the event is passed on if its
  execution has ended before the commit.

A long backlog is passed on as a mailbox (`events.mailboxes`), and not event by event. A stream
takes from it only the turns that are asked for. It takes all that match if it has a `lookback`, or
once a later wait could take the same events. An execution that passes nothing on has the mailbox
emptied into its inbox.
"""
