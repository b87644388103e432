"""The store's part of `ctx.map`. Whoever changes a map has locked its parent.

A member is a child's wait, under a key derived from the map's. Until its turn it holds the child's
start, and no execution exists. So there is nothing to cancel, and nothing that a worker could run.

| A member that is | has |
|---|---|
| in line | no `child_id`, and is `waiting`; or `closed`, once the map has failed |
| in line again, after a retry | the status `failed`, and a `Resume` in `spent` |
| running | a `child_id`, and is `waiting` |

The map's own key holds a tally of its members. The dispatcher that settles one updates that, and
starts the next child or cancels the rest (`windows`). It wakes the parent only for the outcome.
After a retry, `reruns` reads each unfinished child's row, and puts those that are to run again
back in line.
"""
