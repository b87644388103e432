"""Every patch of Celery or SQLAlchemy, and every use of their private names or behaviour.

Each module first requires the names that it uses. `tests/compat` tests what it relies on.
"""

from __future__ import annotations

import pkgutil
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from celery_durable.errors import ConfigurationError


def require(path: str, *names: str, instance: Any = None) -> None:
    """Refuse a library whose `module:Class`, or `instance` of it, lacks an attribute or a key."""
    found: Any = ()
    with suppress(ImportError, AttributeError):
        found = pkgutil.resolve_name(path) if instance is None else instance
    present = found if isinstance(found, dict) else dir(found)
    if missing := [name for name in names if name not in present]:
        library = path.replace(":", ".").partition(".")[0]
        raise ConfigurationError(
            f"celery-durable cannot work with {library} {version(library)}, whose {path} lacks "
            f"{', '.join(missing)}. Upgrade celery-durable, or install an earlier {library}."
        )
