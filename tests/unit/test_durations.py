from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from celery_durable.core.durations import Deadline, parse_deadline, parse_duration, to_datetime
from celery_durable.errors import UsageError

quick = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (0, 0),
        (1.5, 1.5),
        (Decimal("2.5"), 2.5),
        (timedelta(minutes=2), 120),
        (" 90 ", 90),
        ("500ms", 0.5),
        ("250\u00b5s", 0.00025),
        ("1h30m", 5400),
        ("1H30M", 5400),
        ("2 Days", 172_800),
        ("1.1h", 3960),
        (".5 min", 30),
        ("1 day, 2 hours and 3 seconds", 93_603),
        ("1w,1d", 691_200),
        ("PT1M", 60),
        ("p1dt1h0.5s", 90_000.5),
        ("P2W", 1_209_600),
    ],
)
def test_durations_are_read_as_people_write_them(value, seconds):
    assert parse_duration(value) == seconds


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        *[(text, "ambiguous") for text in ("1M", "1 month", "2y", "P1M", "P1Y2D", "1,5h")],
        *[(value, "negative") for value in (-1, "-5s", timedelta(seconds=-1))],
        *[(value, "finite") for value in (float("nan"), float("inf"), Decimal("sNaN"))],
        *[(value, "100 years") for value in (10**400, "36526d", Decimal("1e999999999"))],
        *[(value, "not a duration") for value in (True, None, date(2030, 1, 1), "", "P", "PT")],
        *[(text, "not a duration") for text in ("1h30", "1:30", "1h and", "nan", "1h -5m")],
        ("5 minuets", "Did you mean 'minutes'"),
        ("1h 2h", "twice"),
    ],
)
def test_a_bad_duration_is_refused_with_the_reason(value, reason):
    with pytest.raises(UsageError, match=f"timeout .*{reason}"):
        parse_duration(value, "timeout")


@quick
@given(
    st.tuples(*[st.integers(0, 999)] * 4),
    st.sampled_from(["{}d{}h{}m{}s", "{} Days, {} hrs {} MIN and {} seconds", "P{}DT{}H{}M{}S"]),
)
def test_the_parts_of_a_duration_add_up(parts, form):
    days, hours, minutes, seconds = parts
    expected = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    assert parse_duration(form.format(*parts)) == expected.total_seconds()


@quick
@given(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1)), st.integers(-1439, 1439))
def test_a_deadline_keeps_its_instant_to_the_microsecond(naive, offset):
    moment = naive.replace(tzinfo=timezone(timedelta(minutes=offset)))
    assert to_datetime(parse_deadline(moment, "timeout").at) == moment


def test_the_last_datetime_of_a_western_zone_is_a_usable_deadline():
    never = datetime.max.replace(tzinfo=timezone(timedelta(hours=-5)))
    assert to_datetime(parse_deadline(never, "timeout").at).year == 9999


def test_a_duration_is_a_deadline_from_now():
    assert parse_deadline("1.001s", "timeout") == Deadline(after=1_001_000)


def test_a_naive_deadline_is_refused():
    with pytest.raises(UsageError, match="naive"):
        parse_deadline(datetime(2030, 1, 1), "timeout")
