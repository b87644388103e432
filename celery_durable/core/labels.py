"""Labels: the values by which an execution is found."""

from __future__ import annotations

from celery_durable.core.filters.conditions import token
from celery_durable.core.per import Value
from celery_durable.core.values.boundary import Values

#: Stands for the name in the hash by which a value is found under any label.
ANY_NAME = ""


def digests(name: str, plain: object, values: Values) -> list[str]:
    """The hashes that a label may be stored under. A new one gets the first."""
    return [Value((token(plain) or "",), None).digest(f"label:{name}", values)]
