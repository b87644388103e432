"""Durations and deadlines as people write them, and the microseconds that the store keeps."""

from __future__ import annotations

import functools
import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from celery_durable.core.names import brief, did_you_mean
from celery_durable.errors import UsageError

Duration: TypeAlias = float | timedelta | str

_MAX_SECONDS = 36_525 * 86_400
_MAX_TEXT = 200
_MICROSECOND = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_EARLIEST = (datetime.min.replace(tzinfo=timezone.utc) - _EPOCH) // _MICROSECOND
_LATEST = (datetime.max.replace(tzinfo=timezone.utc) - _EPOCH) // _MICROSECOND

_UNITS = {
    name: Fraction(seconds)
    for seconds, names in (
        ("0.000001", "us \u03bcs usec usecs microsecond microseconds"),
        ("0.001", "ms msec msecs milli millis millisecond milliseconds"),
        ("1", "s sec secs second seconds"),
        ("60", "m min mins minute minutes"),
        ("3600", "h hr hrs hour hours"),
        ("86400", "d day days"),
        ("604800", "w wk wks week weeks"),
    )
    for name in names.split()
}
_CALENDAR_UNITS = {"mo", "mos", "mon", "mth", "mths", "month", "months"}
_CALENDAR_UNITS |= {"y", "yr", "yrs", "year", "years"}

_NUMBER = r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_PART = re.compile(rf"{_NUMBER}\s*([^\W\d_]+)(?:[\s,]*(?:and\b\s*)?(?=[0-9.])|$)", re.IGNORECASE)
_ISO = re.compile(
    rf"P(?=.)(?:{_NUMBER}W)?(?:{_NUMBER}D)?"
    rf"(?:T(?=.)(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?",
    re.IGNORECASE,
)
_ISO_CALENDAR = re.compile(r"P[0-9.]+[YM]", re.IGNORECASE)

_FORMS = "Give seconds, a timedelta, or text such as '500ms', '24h' or '1h30m'."
_NEGATIVE = "is negative. Give zero or more. A sleep or a wait also takes the datetime itself."
_CALENDAR = "is ambiguous: months and years vary in length. Write it in days, such as '30d'."


@dataclass(frozen=True)
class Deadline:
    """Microseconds, either `after` the store's present time or `at` a time since the epoch."""

    after: int | None = None
    at: int | None = None

    def counted_from(self, now: int) -> int | None:
        return self.at if self.after is None else now + self.after


def parse_duration(value: object, what: str = "duration") -> float:
    """Give a duration in seconds. `what` names the argument or setting in errors.

    Units may be spelt out, as in "1 hour and 5 min". Months, years, "1M", "1,5h" and negative
    values raise `UsageError`.
    """
    seconds: float | Decimal | Fraction
    if isinstance(value, str):
        seconds = _parse_text(value, what)
    elif isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif isinstance(value, bool) or not isinstance(value, (int, float, Decimal, Fraction)):
        raise _refusal(what, value, f"is a {type(value).__name__}, not a duration. {_FORMS}")
    elif (isinstance(value, float) and not math.isfinite(value)) or (
        isinstance(value, Decimal) and not value.is_finite()
    ):
        raise _refusal(what, value, f"is not a finite number. {_FORMS}")
    else:
        seconds = value
    if seconds < 0:
        raise _refusal(what, value, _NEGATIVE)
    if seconds > _MAX_SECONDS:
        raise _refusal(what, value, "is over 100 years. Check its unit: a number means seconds.")
    return float(seconds)


def parse_deadline(value: object, what: str) -> Deadline:
    """Read a duration, or an aware datetime, which may be in the past."""
    if not isinstance(value, datetime):
        return Deadline(after=to_micros(parse_duration(value, what)))
    if value.utcoffset() is None:
        raise UsageError(
            f"The {what} {value.isoformat()} is a naive datetime, which workers in different time "
            "zones would read differently. Give it a time zone, such as tzinfo=timezone.utc."
        )
    # An offset can carry datetime.min or datetime.max past what a UTC datetime holds.
    return Deadline(at=min(max((value - _EPOCH) // _MICROSECOND, _EARLIEST), _LATEST))


def to_micros(seconds: float) -> int:
    """Round seconds to whole microseconds."""
    return round(seconds * 1_000_000)


def to_datetime(micros: int) -> datetime:
    """Give the aware UTC datetime, without a float that would round it."""
    return _EPOCH + timedelta(microseconds=micros)


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


@functools.lru_cache(maxsize=256)  # The same few come again on every pass.
def _parse_text(value: str, what: str) -> Fraction:
    text = value.strip()
    if not text or len(text) > _MAX_TEXT:
        raise _refusal(what, value, f"is not a duration. {_FORMS}")
    if text.startswith("-"):
        raise _refusal(what, value, _NEGATIVE)
    if re.search("[0-9],[0-9]", text):
        raise _refusal(
            what, value, "is ambiguous: a comma may mark decimals or thousands. Write like '1.5h'."
        )
    if re.fullmatch(_NUMBER, text):
        return Fraction(text)
    if _ISO_CALENDAR.match(text):
        raise _refusal(what, value, _CALENDAR)
    if iso := _ISO.fullmatch(text):
        parts = zip(iso.groups("0"), "wdhms", strict=True)
        return sum((Fraction(number) * _UNITS[unit] for number, unit in parts), Fraction())
    return _add_parts(text, what)


def _add_parts(text: str, what: str) -> Fraction:
    amounts: dict[Fraction, Fraction] = {}
    position = 0
    while position < len(text):
        part = _PART.match(text, position)
        if part is None:
            raise _refusal(what, text, f"is not a duration. {_FORMS}")
        number, name = part.groups()
        # After hours, as in "1H30M", it can only mean minutes.
        if name == "M" and _UNITS["h"] not in amounts:
            raise _refusal(
                what, text, "is ambiguous: 'M' may be minutes or months. Write 'min', or use days."
            )
        if name.casefold() in _CALENDAR_UNITS:
            raise _refusal(what, text, _CALENDAR)
        unit = _UNITS.get(name.casefold())
        if unit is None:
            suggestion = did_you_mean(name, _UNITS)
            raise _refusal(what, text, f"has the unknown unit {brief(name)}.{suggestion} {_FORMS}")
        if unit in amounts:
            raise _refusal(what, text, f"gives the unit {brief(name)} twice. Give each unit once.")
        amounts[unit] = Fraction(number)
        position = part.end()
    return sum((unit * amount for unit, amount in amounts.items()), Fraction())


def _refusal(what: str, value: object, problem: str) -> UsageError:
    return UsageError(f"The {what} {brief(value)} {problem}")
