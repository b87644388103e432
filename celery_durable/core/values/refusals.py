"""Why a value cannot be stored, and what to store instead."""

from __future__ import annotations

from collections.abc import Generator, MappingView

from celery_durable.core.names import is_instance


def why_refused(value: object) -> str:
    name = value.__class__.__name__
    if is_database_object(value):
        return (
            f"is a database object ({name}), which would be stale on replay: pass its primary "
            "key (or a list of them) and load it where it is needed."
        )
    if hasattr(type(value), "get_secret_value"):
        return f"is a {name}, which is never stored. Read a secret inside the step that uses it."
    if isinstance(value, (Generator, MappingView, range, map, filter, zip)):
        return f"has the type {name}, which cannot be stored as JSON. Wrap it in list(...)."
    return (
        f"has the type {name}, which cannot be stored as JSON. Use plain data, a dataclass "
        "or a pydantic model, or add the type with kombu.utils.json.register_type."
    )


def is_database_object(value: object) -> bool:
    return (
        is_instance(value, "django.db.models", "Model")
        or is_instance(value, "django.db.models", "QuerySet")
        or hasattr(type(value), "_sa_class_manager")
    )
