"""Replacing an application's modules while its executions are in flight."""

import sys
import textwrap
import types

from celery_durable.core import events

PACKAGE = "deployed"
_PRELUDE = """
import dataclasses, enum, uuid
from dataclasses import dataclass, field
import pydantic
from typing_extensions import TypedDict
from celery_durable import WaitTimeoutError, define_event
"""


class Deploys:
    """Each deploy is the whole of the package `deployed`. Its modules can use `rig`."""

    def __init__(self, rig):
        self._rig = rig

    def __call__(self, **modules):
        """Gives the last of the modules."""
        self.close()
        package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
        package.__path__ = []
        for name, source in modules.items():
            module = sys.modules[f"{PACKAGE}.{name}"] = types.ModuleType(f"{PACKAGE}.{name}")
            module.rig = self._rig
            setattr(package, name, module)
            exec(_PRELUDE + textwrap.dedent(source), vars(module))  # noqa: S102
        return module

    def close(self):
        for registry in (sys.modules, self._rig.app.tasks, events._definitions):
            for name in [name for name in registry if name.partition(".")[0] == PACKAGE]:
                del registry[name]
