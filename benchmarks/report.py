"""The tables and the chart."""

import statistics
from html import escape

NAMES = {
    "durable": "celery-durable",
    "dbos": "DBOS, queue",
    "dbos-local": "DBOS, in process",
    "absurd": "Absurd",
    "chain": "plain Celery",
}
MEASURES = {
    "A": "A: five steps, runs/s",
    "B direct": "B: a wait, direct send, runs/s",
    "B delay": "B: a wait, send_event.delay, runs/s",
    "C direct": "C: wake-up, direct send, ms",
    "C delay": "C: wake-up, send_event.delay, ms",
    "step": "One step, ms",
}
# Ours, the peer, its measure, and the least (or for times, the most) that the ratio may be.
TARGETS = [
    ("A", "dbos", "A", 3),
    ("A", "absurd", "A", 1.3),
    ("A", "chain", "A", 1),
    ("step", "dbos", "step", 1 / 3),
    ("B delay", "dbos", "B direct", 2),
    ("B direct", "absurd", "B direct", 1),
    ("C direct", "dbos", "C direct", 1),
    ("C delay", "dbos", "C direct", 1.5),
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
    return f"{_number(statistics.median(values))} ({_number(min(values))}-{_number(max(values))})"


def _table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _verdict(met):
    return "met" if met else "missed"


def comparison(results):
    """Each cell is the median of the rounds, then their range."""
    rows = [
        [title, *(_cell(rounds, key) for rounds in results.values())]
        for key, title in MEASURES.items()
    ]
    return _table(["", *(NAMES.get(name, name) for name in results)], rows)


def ratios(results):
    """Where a peer ran in two set-ups, each ratio is against its better one."""
    rows = []
    for ours, peer, theirs, target in TARGETS:
        is_time = MEASURES[ours].endswith("ms")
        rivals = {name: _median(results[name], theirs) for name in results if name.startswith(peer)}
        if "durable" in results and rivals:
            best = (min if is_time else max)(rivals, key=rivals.get)
            ratio = _median(results["durable"], ours) / rivals[best]
            bound = f"at {'most' if is_time else 'least'} {target:.2g}"
            met = ratio <= target if is_time else ratio >= target
            rows.append([MEASURES[ours], NAMES[best], f"{ratio:.2f}", bound, _verdict(met)])
    return _table(["Measure", "Against", "Ratio", "Target", ""], rows)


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
        better = "shorter" if MEASURES[key].endswith("ms") else "longer"
        title = escape(f"{MEASURES[key]} ({better} is better)")
        parts.append(f'<text x="12" y="{y + 16}" font-weight="600">{title}</text>')
        y += 26
        for name, value in values.items():
            width = 420 * value / max(values.values())
            colour = "#2f7d32" if name == "durable" else "#a8b0b8"
            parts += [
                f'<text x="122" y="{y + 13}" text-anchor="end">{NAMES[name]}</text>',
                f'<rect x="130" y="{y}" width="{width:.0f}" height="17" rx="2" fill="{colour}"/>',
                f'<text x="{136 + width:.0f}" y="{y + 13}">{_number(value)}</text>',
            ]
            y += 21
        y += 10
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 {y}" width="620" role="img" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">\n'
        f'<rect width="620" height="{y}" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
