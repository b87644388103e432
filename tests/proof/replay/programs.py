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
events = one_of("offer", "note")
step_options = st.fixed_dictionaries(
    {
        "undo": flags,
        "backoff": one_of(None, None, 0, "6h"),
        "transaction": one_of(False, False, True),
        "limit": one_of(False, False, True),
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
    op("cancel_on"),
)
#: On the handles that are open by then.
uses = st.one_of(
    op("take", indices, timeouts),
    op("wait_any", timeouts),
    op("wait_all", timeouts),
    op("drop", indices),
)
ends = one_of(["fail"], ["cancel"], ["continue_as_new"], ["wait", "never", None])


def mix(*kinds):
    """Each as likely as the next, where `st.one_of` would favour a kind that has many forms."""
    return st.sampled_from(kinds).flatmap(lambda kind: kind)


def joined(*blocks):
    return st.tuples(*blocks).map(lambda parts: [each for part in parts for each in part])


def blocks(depth):
    if not depth:
        return lists(mix(simple, simple, undoable, failing_once, uses), 2, 1)
    inner = blocks(depth - 1)
    flaky = joined(lists(undoable, 1), lists(failing_once, 1, 1))
    children = op("start", mix(inner, flaky), values)
    handles = mix(op("subscribe", events), op("listen", events), children, children)
    opening = op("open", lists(handles, 3, 1), joined(lists(simple, 1), lists(uses, 3, 1)))
    calling = op("call", mix(inner, flaky), values, timeouts)
    risky = mix(inner, flaky, lists(mix(opening, calling), 1, 1))
    handler = joined(lists(undoable, 1), lists(simple, 1))
    retrying = op("retry", risky, handler, one_of(0, "6h"))
    catching = op("catch", risky, inner, flags)
    ensuring = op("ensure", inner, lists(simple, 1, 1))
    holding = op("hold", risky)
    kinds = mix(simple, simple, opening, calling, catching, retrying, retrying, ensuring, holding)
    return joined(lists(kinds, depth + 1, depth), mix(st.just([]), lists(ends, 1)))


sends = op("send", events, flags, values)
commands = one_of([], [], [["cancel"]], [["retry"]], [["retry"]], [["cancel"], ["retry"]])

programs = st.fixed_dictionaries(
    {
        "block": blocks(2),
        "argument": values,
        "members": members,
        #: What the outside does on each day.
        "days": lists(joined(lists(sends, 3, 1), commands), 4, 2),
    }
)
#: Which process takes each message in turn. 0 is the test's own.
places = st.just([0]) | lists(st.integers(0, 2), 5, 2)
