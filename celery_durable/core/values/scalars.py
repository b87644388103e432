"""One spelling for each number and each instant, so that equal values hash alike."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def number_text(number: Decimal) -> str:
    """Digits and exponent, free of the decimal context and never expanded."""
    sign, digits, exponent = number.as_tuple()
    return digits_text("-" * sign + "".join(map(str, digits)), int(exponent))


def digits_text(digits: str, exponent: int = 0) -> str:
    """`number_text` for signed digits that have no leading zero."""
    kept = digits.rstrip("0")
    return f"{kept}e{exponent + len(digits) - len(kept)}" if kept.strip("-") else "0"


def typed_text(value: object) -> str | None:
    """The spelling of a scalar that JSON lacks, or None for any other value."""
    if isinstance(value, datetime) and value.utcoffset() is not None:
        return f"instant:{(value - _EPOCH) // timedelta(microseconds=1)}"
    if isinstance(value, (date, time)):
        return f"calendar:{value.isoformat()}"
    if isinstance(value, timedelta):
        return f"timedelta:{value // timedelta(microseconds=1)}"
    if isinstance(value, UUID):
        return f"uuid:{value.hex}"
    if isinstance(value, bytes):
        return f"bytes:{value.hex()}"
    return None
