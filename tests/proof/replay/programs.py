"""Strategies for small tasks, and for what happens around them, as plain data.

An operation is a list: the name of a method of `interpreter.Run`, then its arguments.
"""

from hypothesis import strategies as st


def op(name, *arguments):
    return st.tuples(st.just(name), *arguments).map(list)


def one_of(*choices):
    return st.sampled_from(choices)


def lists(elements, most, least=0):
    return st.lists(elements, min_size=least, max_size=most)


flags, indices = st.booleans(), st.integers(0, 2)
members = st.lists(one_of(*"abcdefgh"), min_size=2, max_size=4, unique=True)

#: Recipes for `values.make`.
values = st.recursive(
    op("plain", st.none() | st.integers() | st.text("aé€\n", max_size=3))
    | op("set", members)
    | op("frozenset", members)
    | op("model", members)
    | op("dataclass", members)
    | op("defaultdict", members)
    | op("zoned", one_of("Europe/Berlin", "America/New_York", "UTC"), st.integers(0, 23)),
    lambda inner: op("tuple", lists(inner, 2)) | op("dict", lists(inner, 2)),
    max_leaves=3,
)

errors = one_of("plain", "caused", "while_handling", "made_at_run_time")
#: How many of a step's first runs fail.
failures = one_of(0, 0, 0, 1, 1, 9)
delays = one_of("fixed", "until", "from_the_clock")
timeouts = delays | st.none()
events = one_of("note", "offer")
step_options = st.fixed_dictionaries(
    {
        "undo": flags,
        "backoff": one_of(None, None, 0, "6h"),
        "transaction": one_of(False, False, True),
    }
)

failing_once = op("step", values, st.just(1), errors, step_options)
undoable = op("step", values, st.just(0), errors, st.just({"undo": True}))
simple = st.one_of(
    op("step", values, failures, errors, step_options),
    undoable,
    op("loop", one_of("step", "model", "argument", "default"), members, flags),
    op("parallel", lists(failures, 3, 1), errors, step_options),
    op("sleep", delays),
    op("wait", events, timeouts),
    op("send", events, values),
    op("patched"),
)
#: On the handles that are open by then.
uses = st.one_of(
    op("take", indices, timeouts),
    op("wait_any", timeouts),
    op("wait_all", timeouts),
    op("drop", indices),
)
ends = one_of(["fail"], ["cancel"], ["cancel_on"], ["continue_as_new"])


def blocks(depth):
    if not depth:
        return lists(simple | failing_once | uses, 2, 1)
    inner = blocks(depth - 1)
    handles = op("subscribe", events) | op("listen", events) | op("start", inner, values)
    child_failing_once = op("call", lists(failing_once | undoable, 2, 1), values, timeouts)
    risky = inner | lists(failing_once | child_failing_once, 2, 1)
    compound = st.one_of(
        op("open", lists(handles, 3, 1), lists(uses | simple, 3, 1)),
        op("call", inner, values, timeouts),
        op("catch", risky, inner, flags),
        op("retry", risky, lists(undoable | simple, 2), one_of(0, "6h")),
        op("ensure", inner, lists(simple, 1, 1)),
    )
    # Mapped, or `one_of` would flatten them, and the many simple ones would crowd out the rest.
    kinds = [each.map(list) for each in (simple, simple, compound, compound, compound, ends)]
    return lists(st.one_of(kinds), 1 + depth, depth)


actions = st.one_of(
    op("send", events, flags, values),
    op("send", st.just("offer"), flags, values),
    one_of(["cancel"], ["retry"], ["retry"]),
)

programs = st.fixed_dictionaries(
    {
        "block": blocks(2),
        "argument": values,
        "members": members,
        #: What the outside does on each day.
        "days": lists(lists(actions, 3), 4),
    }
)
#: Which process takes each message in turn. 0 is the test's own.
places = st.just([0]) | lists(st.integers(0, 2), 5, 2)
