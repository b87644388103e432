"""PostgreSQL's `options=-c name=value`, through a pooler that refuses or ignores them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from celery_durable.backends.dialects import preamble
from celery_durable.core.logs import logger

_REFUSAL = "unsupported startup parameter"
_WORD = re.compile(r"(?:\\.|[^\s\\])+", re.DOTALL)
_IS_ONLY_ON_THE_DEFAULT_PATH = (
    "SELECT to_regclass('durable_store') IS NOT NULL, set_config('search_path', %s, true), "
    "to_regclass('durable_store') IS NULL"
)


def connect(
    module: Any, args: Any, params: Mapping[str, Any], opened: Callable[[Any], object]
) -> Any:
    """Through a pooler, the options are set in each transaction, so no other client gets them."""
    settings, was_refused = parse(params.get("options") or ""), False
    try:
        connection = module.connect(*args, **params)
    except module.OperationalError as error:
        if not settings or _REFUSAL not in str(error):
            raise
        connection, was_refused = module.connect(*args, **{**params, "options": ""}), True
    opened(connection)
    if not settings:
        return connection
    try:
        connection.autocommit = True
        if was_refused or preamble.is_pooled(connection):
            if not was_refused:
                _keep_the_store_in_place(connection, settings)
            if settings:
                preamble.install(connection, settings)
    except BaseException:
        connection.close()
        raise
    return connection


def parse(options: str) -> dict[str, str]:
    """As the server reads them: `-c name=value`, `-cname=value` or `--name=value`."""
    words = (re.sub(r"\\(.)", r"\1", word, flags=re.DOTALL) for word in _WORD.findall(options))
    settings = {}
    for word in words:
        if word.startswith(("-c", "--")):
            name, equals, value = (word[2:] or next(words, "")).partition("=")
            if equals:
                settings[name.lower().replace("-", "_")] = value
    return settings


def _keep_the_store_in_place(connection: Any, settings: dict[str, str]) -> None:
    """Where a pooler has ignored the search path so far, obeying it would abandon the tables."""
    if "search_path" not in settings:
        return
    with connection.cursor() as cursor:
        cursor.execute(_IS_ONLY_ON_THE_DEFAULT_PATH, [settings["search_path"]])
        is_there, _, is_not_on_the_path = cursor.fetchone()
    if is_there and is_not_on_the_path:
        logger.warning(
            "The store's tables are not in search_path=%s, which the pooler ignores, so those on "
            "the default path are used. Move the tables, or remove the option.",
            settings.pop("search_path"),
        )
