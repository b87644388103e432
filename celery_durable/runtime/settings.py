"""Reading and checking the `durable_*` settings."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from celery import Celery

from celery_durable.core import keyring
from celery_durable.core.durations import parse_duration
from celery_durable.core.logs import logger
from celery_durable.core.names import brief, did_you_mean
from celery_durable.core.policy import Policy
from celery_durable.errors import ConfigurationError, DurableError
from celery_durable.runtime import framework
from celery_durable.runtime.framework import Location

URL_VARIABLE = "CELERY_DURABLE_DATABASE_URL"
DEFAULT_FILE = "celery_durable.sqlite3"
_UNSET = object()
_WORDS = {"true": True, "yes": True, "on": True, "1": True}
_WORDS |= {"false": False, "no": False, "off": False, "0": False}


def _period(value: Any, name: str) -> float:
    seconds = parse_duration(value, name)
    if seconds <= 0:
        raise ConfigurationError(f"{name} must be longer than zero, such as '30s'.")
    return seconds


def _retention(value: Any, name: str) -> float | None:
    return None if str(value).strip().lower() == "none" else parse_duration(value, name)


def _count(value: Any, name: str) -> int:
    try:
        number = int(value.replace(",", "_")) if isinstance(value, str) else value
    except ValueError:
        number = None
    if type(number) is not int or number < 1:
        raise ConfigurationError(f"{name} must be a whole number from 1 up, not {brief(value)}.")
    return number


def _switch(value: Any, name: str) -> bool:
    if (word := str(value).strip().lower()) not in _WORDS:
        raise ConfigurationError(f"{name} must be True or False, not {brief(value)}.")
    return _WORDS[word]


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "lease": _period,
    "database_timeout": _period,
    "sweep_interval": _period,
    "redeliver_after": _period,
    "max_recoveries": _count,
    "retention": _retention,
    "event_retention": _retention,
    "auto_migrate": _switch,
    "strict_events": _switch,
    "max_value_bytes": _count,
    "max_keys": _count,
}
NAMES = (
    "durable_database_url",
    "durable_flower_url",
    keyring.SETTING,
    *(f"durable_{name}" for name in _READERS),
)


def _read(app: Celery, name: str, default: object = _UNSET) -> Any:
    # Celery adds a namespace only to the names that it knows itself.
    spellings = [name, name.upper()]
    if app.namespace:
        spellings.append(in_capitals(app, name))
    found = (app.conf.get(spelling, _UNSET) for spelling in spellings)
    return next((value for value in found if value is not _UNSET), default)


def read_policy(app: Celery) -> Policy:
    _refuse_misspelt(app)
    values = {}
    for field, reader in _READERS.items():
        name = f"durable_{field}"
        if (value := _read(app, name)) is not _UNSET:
            try:
                values[field] = reader(value, name)
            except DurableError as error:
                raise ConfigurationError(str(error), setting=name) from None
    return Policy(**values, encryption_keys=read_keyring(app))


def read_keyring(app: Celery) -> keyring.Keyring:
    # No variable here may hold the keys, or an error tracker would report them.
    return keyring.read_keyring(_read(app, keyring.SETTING, None))


def _refuse_misspelt(app: Celery) -> None:
    prefix = _prefix(app)
    for key in map(str, app.conf):
        name = key.lower().removeprefix(prefix)
        if name.startswith("durable_") and key.lower().startswith(prefix) and name not in NAMES:
            names = [in_capitals(app, each) for each in NAMES] if key.isupper() else NAMES
            raise ConfigurationError(
                f"There is no setting {brief(key)}.{did_you_mean(key, names)} The settings are "
                f"{', '.join(names)}.",
                setting=name,
            )


def _prefix(app: Celery) -> str:
    return f"{app.namespace.rstrip('_')}_".lower() if app.namespace else ""


def in_capitals(app: Celery, name: str) -> str:
    """As Django's settings must spell it."""
    return f"{_prefix(app)}{name}".upper()


def has_value(app: Celery, name: str, value: object) -> bool:
    """Whether there is such a setting, and this is what the app reads for it."""
    return name in NAMES and bool(_read(app, name) == value)


def is_set(app: Celery, name: str) -> bool:
    return _read(app, name) is not _UNSET


def read_url(app: Celery) -> object:
    """The store that the app's own settings name, or None."""
    url = _read(app, "durable_database_url")
    return None if url in (_UNSET, None, "") else url


def read_location(app: Celery) -> Location | None:
    """None if nothing names a store."""
    return framework.current.location(read_url(app) or os.environ.get(URL_VARIABLE))


def read_flower_url(app: Celery, override: str | None = None) -> str | None:
    url = override or _read(app, "durable_flower_url")
    if url in (_UNSET, None, ""):
        return None
    if not str(url).lower().startswith(("http://", "https://", "/")):
        raise ConfigurationError(
            "durable_flower_url must begin with http://, https:// or /, as in "
            "'http://localhost:5555'.",
            setting="durable_flower_url",
        )
    return str(url).rstrip("/")


def default_location() -> Location:
    path = Path(DEFAULT_FILE).absolute()
    logger.warning(
        "durable_database_url is not set, so durable tasks are kept in the SQLite file %s. Every "
        "sender and worker must use the same store: set it before you deploy.",
        path,
    )
    return Location(f"sqlite:///{path}")
