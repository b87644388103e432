"""Finding a class by its stored name, among the modules that this process has loaded.

Nothing is imported: a name that comes from data must not be able to run code.

A class that has moved is found by its annotation, or as the one loaded class of its name that is
new. One that is renamed with no alias is found only by an annotation or an event's schema, so never
an exception's.
"""

from __future__ import annotations

import functools
import importlib.util
import inspect
import itertools
import sys
import sysconfig
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
#: The module in which each moved class was last found, since a search reads every module.
_moved_to: dict[tuple[str, str], str] = {}


def class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def loaded_class(module: str, qualname: str) -> type | None:
    """Look a class up without triggering a module's lazy imports."""
    found: object = sys.modules.get(module)
    for name in qualname.split("."):
        found = None if found is None else inspect.getattr_static(found, name, None)
    return found if isinstance(found, type) else None


def is_findable(cls: type) -> bool:
    """False for a class that was made inside a function."""
    return loaded_class(cls.__module__, cls.__qualname__) is cls


def is_gone(module: str, *, own: bool) -> bool:
    """Whether a deploy took away a class that was not found in `module`.

    It did not if the module has yet to be imported. Nor need it have if the module does not exist
    here, and the value is not the task's `own`: it may come from a service with other code.
    """
    return module != "__main__" and (module in sys.modules or (own and not _exists(module)))


def _exists(module: str) -> bool:
    paths = itertools.accumulate(module.split("."), lambda parent, name: f"{parent}.{name}")
    # The first that is not loaded, because to look any deeper would import it.
    first = next((path for path in paths if path not in sys.modules), None)
    try:
        return first is None or importlib.util.find_spec(first) is not None
    except (ImportError, ValueError):
        return False


def moved_class(module: str, qualname: str, fits: Callable[[type], bool]) -> type | None:
    """The one class that has this name in another module, and `fits` what was stored."""
    cls = loaded_class(_moved_to.get((module, qualname), ""), qualname)
    if cls is not None and fits(cls):
        return cls
    package = module.partition(".")[0]
    fitting = list(filter(fits, _namesakes(qualname)))
    near = [cls for cls in fitting if cls.__module__.partition(".")[0] == package]
    far = [cls for cls in fitting if not is_library(cls.__module__)]  # Libraries have so many.
    if len(found := near or far) != 1:
        return None
    _moved_to[module, qualname] = found[0].__module__
    return found[0]


@functools.lru_cache(maxsize=256)
def note_of_namesakes(cls: Any) -> dict[str, list[str]]:
    """To store with a class's name: the modules that a later search for it must pass over."""
    found = () if is_library(cls.__module__) else _namesakes(cls.__qualname__)
    others = sorted({each.__module__ for each in found} - {cls.__module__})
    return {"others": others} if others else {}


def _namesakes(qualname: str) -> Iterator[type]:
    """The classes of this name that the loaded modules define."""
    outermost = qualname.partition(".")[0]
    for name, module in sys.modules.copy().items():
        if type(module) is ModuleType and outermost in vars(module):
            cls = loaded_class(name, qualname)
            if cls is not None and cls.__module__ == name:
                yield cls


def is_library(module: str) -> bool:
    package = module.partition(".")[0]
    file = getattr(sys.modules.get(package), "__dict__", {}).get("__file__")
    return package in sys.stdlib_module_names or str(file).startswith(_LIBRARIES)
