"""Times as `explain`, the command line and the dashboard show them."""

from __future__ import annotations

from datetime import datetime

_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


def span(micros: float) -> str:
    """A length of time in its two largest units: `3d 4h`."""
    if micros < 1_000_000:
        return f"{int(micros) // 1000}ms" if micros >= 1000 else "0s"
    left = round(micros / 1e6)
    parts: list[str] = []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(filter(None, parts[:2]))


def utc(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"
