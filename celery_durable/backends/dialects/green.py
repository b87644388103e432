"""Pools of greenlets, in which a driver that does not yield stops every task while it waits."""

from __future__ import annotations

import sys

POOLS = ("gevent", "eventlet")
_FIXES = {
    ("gevent", "psycopg2"): "Use psycopg 3, or call psycogreen's patch_psycopg() at start-up.",
    ("gevent", "psycopg"): "Use psycopg 3.1.14 or later, and import it after gevent has patched.",
    ("eventlet", "psycopg2"): "Let eventlet.monkey_patch() patch psycopg2.",
    ("eventlet", "psycopg"): "Use psycopg2, or the gevent pool.",
}
_ANY_POOL = {"mysqldb": "Use PyMySQL.", "pysqlite": "Use PostgreSQL, or the prefork pool."}


def this_pool() -> str | None:
    """The library that has patched this process, if any."""
    gevent, eventlet = sys.modules.get("gevent.monkey"), sys.modules.get("eventlet.patcher")
    if gevent is not None and gevent.is_module_patched("socket"):
        return "gevent"
    return "eventlet" if eventlet is not None and eventlet.is_monkey_patched("socket") else None


def blocks(pool: str | None, driver: str) -> bool:
    """Whether that driver's waits would stop a pool of that kind, here or in a worker like this."""
    if pool is None:
        return False
    if driver == "psycopg2":  # eventlet sets the callback when it patches.
        is_set = sys.modules["psycopg2"].extensions.get_wait_callback() is not None
        return not (is_set or (pool == "eventlet" and this_pool() is None))
    if driver == "psycopg":  # It looks for gevent when it is imported, and never for eventlet.
        waits_in_c = sys.modules["psycopg"].waiting.wait.__name__ == "wait_c"
        return pool == "eventlet" or (waits_in_c and this_pool() is not None)
    return driver in _ANY_POOL


def warning(pool: str | None, driver: str) -> str | None:
    if pool is None or not blocks(pool, driver):
        return None
    return (
        f"The driver {driver} does not yield to {pool}, so each wait for the database stops the "
        "whole worker, and its transaction steps run one at a time. "
        f"{_FIXES.get((pool, driver)) or _ANY_POOL[driver]}"
    )
