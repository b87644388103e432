"""What a pass learns as it reads stored values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Reading:
    """Given to a load by a task, which must never get another value than it got before.

    With it, what a deploy has made unreadable is refused. Without it, as for display, the nearest
    plain data stands in.
    """

    #: Whether the task's own code wrote the value, and so had all of its classes.
    own: bool
    #: What came back as less than was stored, in words that follow the value's name.
    losses: list[str] = field(default_factory=list)
    #: The same for fields that their class no longer has, and that the code should not miss.
    dropped: list[str] = field(default_factory=list)
    #: The same for fields that are renamed or of another type, so that the code gets a wrong value.
    doubts: list[str] = field(default_factory=list)
    #: Whether the value is also validated anew, which fills a field from its alias.
    is_validated_again: bool = False
    #: Whether a new field took a default that would be different next time, such as `uuid4()`.
    unsteady: bool = False
    #: For each exception that lacked its own class: whether the process has that class by now.
    awaited_classes: list[Callable[[], bool]] = field(default_factory=list)
