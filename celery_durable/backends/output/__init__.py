"""Output, and the replies that share its table.

An execution's items are numbered without gaps. Its row has the last number, and the last that the
cap has dropped. A cursor is a number, with a hash that tells the execution from its namesakes.

A step's items come through `core.engine.output.spool`. The body's each leave a mark (`repeats`,
beside it), and `Pass.save_pins` stores those that match no earlier mark. Followers and askers share
the one poll of `runtime.client.watcher`, which reads with `pages` and `questions`.
"""
