"""Judging merged starts and events by what their executions logged."""

from collections import defaultdict


def badly_merged(entries):
    """Yield a complaint for each that was taken twice or out of order, and for each rival."""
    places, taken = {}, defaultdict(dict)
    holders, value_of = {}, {}
    for entry in entries:
        owner, fields = entry["owner"], entry["value"]
        if entry["name"] == "took":
            place = (owner, fields["position"])
            if (first := places.setdefault(fields["reference"], place)) != place:
                yield f"{fields['reference']}: was taken at {first}, and at {place}"
            taken[owner, fields["by"]][fields["position"]] = fields["number"]
        elif entry["name"] == "holds" and owner not in value_of:
            value = value_of[owner] = fields["value"]
            if holders.get(value):
                yield f"{owner}: began while {holders[value]} had the value {value!r}"
            holders[value] = owner
        elif entry["name"] == "lets go" and holders[value_of[owner]] == owner:
            holders[value_of[owner]] = None
    for (owner, sender), by_position in taken.items():
        numbers = [by_position[position] for position in sorted(by_position)]
        if numbers != sorted(numbers):
            yield f"{owner}: took those of {sender} in the order {numbers}"
