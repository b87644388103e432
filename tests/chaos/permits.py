"""Judging limits by the log, which only brackets the moments at which permits come and go."""

from collections import defaultdict


def over_a_limit(entries):
    yield from _over_concurrency(entries)
    yield from _over_rate(entries)


def count_limited_steps(entries):
    return sum("uses" in entry["value"] for entry in entries if entry["name"] == "ran")


def _over_concurrency(entries):
    """Only runs that were recorded count, since a frozen worker may finish one with no permit."""
    values = [(line, entry["name"], entry["value"]) for line, entry in enumerate(entries)]
    steps = (value for _, name, value in values if name == "saw" and value.get("kind") == "step")
    recorded = {str(value["outcome"]) for value in steps}
    ends = {value["token"]: line for line, name, value in values if name == "worked"}
    spans = defaultdict(dict)
    for line, name, value in values:
        if name == "ran" and value.get("token") in recorded:
            for use in filter(lambda use: use["concurrency"], value.get("uses", ())):
                holders = spans[use["gate"], use["concurrency"]]
                holders.setdefault(use["holder"], [line, None])[1] = ends[value["token"]]
    for (gate, concurrency), holders in spans.items():
        inside = {}
        for holder, (first, last) in holders.items():
            inside = {other: end for other, end in inside.items() if end > first}
            if len(inside) >= concurrency:
                yield f"{gate}: {holder} began beside {sorted(inside)}"
            inside[holder] = last


def _over_rate(entries):
    """Each run was admitted after its pass asked, and before it began."""
    asked, runs = {}, defaultdict(list)
    for entry in entries:
        if entry["name"] == "asks":
            asked[entry["value"]["pass"]] = entry["time"]
        elif entry["name"] == "ran":
            for use in filter(lambda use: use["per_second"], entry["value"].get("uses", ())):
                span = asked[entry["value"]["pass"]], entry["time"], use["holder"]
                runs[use["gate"], use["per_second"]].append(span)
    for (gate, rate), spans in runs.items():
        for opens, *_ in spans:
            within = [holder for ask, ran, holder in spans if opens <= ask and ran < opens + 1]
            if len(within) > rate:
                yield f"{gate}: {within} were admitted within a second"
