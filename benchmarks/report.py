"""The tables and the chart."""

import statistics
from html import escape

from benchmarks.systems import BATCH, LARGE_RESULT_BYTES, LARGE_RESULTS

NAMES = {
    "durable": "celery-durable",
    "durable-solo": "celery-durable, solo",
    "dbos": "DBOS, queue",
    "dbos-local": "DBOS, in process",
    "absurd": "Absurd",
    "chain": "plain Celery",
    "chain-solo": "plain Celery, solo",
}
WORKS = {
    "A": "A: five steps",
    "B direct": "B: a wait, direct send",
    "B delay": "B: a wait, send_event.delay",
    "B batched": f"B: a wait, in batches of {BATCH}",
}
MEASURES = {
    **{work: f"{title}, runs/s" for work, title in WORKS.items()},
    "C direct": "C: wake-up, direct send, ms",
    "C delay": "C: wake-up, send_event.delay, ms",
    "C laden": f"Wake-up after {LARGE_RESULTS:,} results of {LARGE_RESULT_BYTES // 1000} kB, ms",
    "step": "One step, ms",
    **{
        f"{work} {who}": f"{title}, CPU of {who}, ms"
        for who in ("PostgreSQL", "workers", "sender", "Redis")
        for work, title in WORKS.items()
    },
    **{f"{work} trips": f"{title}, round trips" for work, title in WORKS.items()},
    "ping direct": "An empty query without the proxy, idle, ms",
    "ping": "An empty query through the proxy, idle, ms",
    "held": "Mean delay of a request in A and B, ms",
}
PEERS = {"dbos": ["dbos", "dbos-local"], "absurd": ["absurd"], "chain": ["chain"]}
# Ours, the peer, its measure, and any target for the ratio: its least, or for a cost its most.
RATIOS = [
    ("A", "dbos", "A", 3),
    ("A", "absurd", "A", 1.3),
    ("A", "chain", "A", 1),
    ("step", "dbos", "step", 1 / 3),
    ("B delay", "dbos", "B direct", 2),
    ("B direct", "dbos", "B direct", None),
    ("B direct", "absurd", "B direct", 1),
    ("B batched", "absurd", "B direct", 1.2),
    ("B batched", "absurd", "B batched", None),
    ("B batched", "dbos", "B batched", None),
    ("C direct", "dbos", "C direct", 1),
    ("C delay", "dbos", "C direct", 1.5),
    ("C direct", "absurd", "C direct", None),
    ("C laden", "dbos", "C laden", None),
    ("C laden", "absurd", "C laden", None),
    *(
        (f"{work} {cost}", "absurd", f"{work} {cost}", target)
        for cost, target in {
            "PostgreSQL": 0.4,
            "workers": None,
            "sender": None,
            "trips": None,
        }.items()
        for work in ("A", "B direct")
    ),
]
MOST_GROWTH = 1.2
MOST_MB = 100
MOST_WAKE_UPS = 2.5
LEAST_USE = 0.9
LEAST_ITEMS = 1000
MOST_OUTPUT_MS = 100
MOST_MS = {"timer lateness p99 ms": 100, "replay ms, 10,000 steps": 100}


def _median(rounds, measure):
    return statistics.median(figures[measure] for figures in rounds)


def _number(value):
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _cell(rounds, measure):
    if measure not in rounds[0]:
        return ""
    values = [figures[measure] for figures in rounds]
    spread = f" ({_number(min(values))}-{_number(max(values))})" if len(values) > 1 else ""
    return _number(statistics.median(values)) + spread


def _table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _verdict(met):
    return "met" if met else "missed"


def comparison(results):
    """Each cell is the median of the rounds, then their range."""
    rows = [
        [title, *(_cell(rounds, key) for rounds in results.values())]
        for key, title in MEASURES.items()
        if any(key in rounds[0] for rounds in results.values())
    ]
    return _table(["", *(NAMES.get(name, name) for name in results)], rows)


def ratios(results, with_targets=True):
    """Where a peer ran in two set-ups, each ratio is against its better one."""
    rows = []
    for ours, peer, theirs, target in RATIOS:
        ran = [name for name in PEERS[peer] if name in results]
        if not ran or "durable" not in results or ours not in results["durable"][0]:
            continue
        is_cost = ours not in WORKS
        rivals = {name: _median(results[name], theirs) for name in ran}
        best = (min if is_cost else max)(rivals, key=rivals.get)
        if not rivals[best]:  # In a tiny run, less CPU than the clock's tick.
            continue
        ratio = _median(results["durable"], ours) / rivals[best]
        against = NAMES[best] + (", single calls" if ours == "B batched" != theirs else "")
        goal = ""
        if target and with_targets:
            met = ratio <= target if is_cost else ratio >= target
            goal = f"at {'most' if is_cost else 'least'} {target:.2g}: {_verdict(met)}"
        rows.append([MEASURES[ours], against, f"{ratio:.2f}", goal])
    return _table(["Measure", "Against", "Ratio", "Target"], rows) if rows else ""


def overhead(results):
    ratio = _median(results["durable"], "plain") / _median(results["chain"], "plain")
    cells = [_cell(results[name], "plain") for name in ("durable", "chain")]
    header = ["", "Beside celery-durable", "Alone", "Ratio"]
    return _table(header, [["A plain Celery task, runs/s", *cells, f"{ratio:.2f}"]])


def growth(figures):
    rows = []
    for key, value in figures.items():
        if key.endswith(", few"):
            name = key.removesuffix(", few")
            many = figures[f"{name}, many"]
            met = many / value <= MOST_GROWTH
            rows.append([name, _number(value), _number(many), f"{many / value:.2f}", _verdict(met)])
        elif key in MOST_MS:
            rows.append([key, "", _number(value), "", _verdict(value <= MOST_MS[key])])
    return _table(["Measure", "Few", "Many", "Ratio", ""], rows)


def dashboard(figures):
    rows = [[page, *map(_number, times)] for page, times in figures.items()]
    return _table(["Page", "Beside few, ms", "Beside many, ms"], rows)


def asks(figures):
    wake_up = figures.pop("wake-up")
    rows = [
        [way, _number(ms), f"{ms / wake_up:.2f}", _verdict(ms / wake_up <= MOST_WAKE_UPS)]
        for way, ms in figures.items()
    ]
    first = ["A direct wake-up", _number(wake_up), "", ""]
    return _table(["On idle workers", "Median ms", "Ratio", ""], [first, *rows])


def bodies(figures):
    rows = [
        [
            kind,
            *(
                f"{ms:.3f} ({ms / base:.1f}x)"
                for ms, base in zip(each, figures["def"], strict=True)
            ),
        ]
        for kind, each in figures.items()
    ]
    return _table(["Body", "A new step, ms", "A replayed step, ms"], rows)


def encryption(plain, encrypted):
    """Each cell is the median of the rounds."""

    def cells(work, index, digits):
        without, with_keys = (
            statistics.median(each[work][index] for each in rounds) for rounds in (plain, encrypted)
        )
        return [f"{without:,.{digits}f}", f"{with_keys:,.{digits}f} ({with_keys / without:.2f}x)"]

    rows = [[work, *cells(work, 0, 2), *cells(work, 1, 0)] for work in plain[0]]
    return _table(["An execution with", "ms", "ms, with keys", "Bytes", "Bytes, with keys"], rows)


def limits(figures):
    rows = [[name, f"{share:.0%}", _verdict(share >= LEAST_USE)] for name, share in figures.items()]
    return _table(["A limit with a backlog", "Used", ""], rows)


def output(figures):
    rate, median, p99 = (figures[name] for name in ("items/s", "median ms", "p99 ms"))
    rows = [
        ["Items a second, until the step is recorded", rate, _verdict(rate >= LEAST_ITEMS)],
        ["From emit to follower, median ms", median, ""],
        ["From emit to follower, p99 ms", p99, _verdict(p99 <= MOST_OUTPUT_MS)],
    ]
    return _table(["A step's output", "", ""], [[name, _number(n), met] for name, n, met in rows])


def memory(figures):
    rows = [
        [shape, *(f"{peak:.0f}" for peak in peaks), _verdict(max(peaks) < MOST_MB)]
        for shape, peaks in figures.items()
    ]
    return _table(["Results, and peak MB above idle", "First pass", "Replay", "Cancel", ""], rows)


def chart(results):
    """Bars for the main measures, as SVG."""
    parts, y = [], 8
    for key in ("A", "B direct", "C direct", "step"):
        values = {
            name: _median(rounds, key) for name, rounds in results.items() if key in rounds[0]
        }
        if not values:
            continue
        better = "shorter" if MEASURES[key].endswith("ms") else "longer"
        title = escape(f"{MEASURES[key]} ({better} is better)")
        parts.append(f'<text x="12" y="{y + 16}" font-weight="600">{title}</text>')
        y += 26
        for name, value in values.items():
            width = 400 * value / max(values.values())
            colour = "#2f7d32" if name.startswith("durable") else "#a8b0b8"
            parts += [
                f'<text x="142" y="{y + 13}" text-anchor="end">{NAMES[name]}</text>',
                f'<rect x="150" y="{y}" width="{width:.0f}" height="17" rx="2" fill="{colour}"/>',
                f'<text x="{156 + width:.0f}" y="{y + 13}">{_number(value)}</text>',
            ]
            y += 21
        y += 10
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 {y}" width="620" role="img" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">\n'
        f'<rect width="620" height="{y}" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
