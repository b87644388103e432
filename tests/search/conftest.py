"""Labels and searches, on the real runner and store, in this process."""

from tests.flows.conftest import memory_rig, rig

__all__ = ["memory_rig", "rig"]
