"""What this library asks of a tracing library."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

Server = Literal["store", "broker"]
Attributes = Mapping[str, str | int]
#: The attribute that names the class of what a span has failed with.
ERROR_TYPE = "error.type"


class Tool(ABC):
    """All of it works on the span that is current in the caller's context."""

    @abstractmethod
    def is_recording(self) -> bool:
        """Whether there is a current span, and it will be exported."""

    @abstractmethod
    def span(
        self, operation: str, name: str, attributes: Attributes
    ) -> AbstractContextManager[object]:
        """A child of the current span, which is current in the block."""

    @abstractmethod
    def annotate(self, attributes: Attributes) -> None: ...

    @abstractmethod
    def fail(self, error_type: str) -> None: ...

    @abstractmethod
    def link(self, headers: Mapping[str, str], attributes: Attributes) -> None:
        """Link to the span that gave these headers, if it was one of this tool's."""

    @abstractmethod
    def headers(self) -> Mapping[str, str]:
        """What a message needs for its task to continue the current trace."""

    def sending(self, event: str, attributes: Attributes) -> AbstractContextManager[object]:
        """Around sending an event."""
        return self.span("send_event", event, attributes) if self.is_recording() else nullcontext()

    @abstractmethod
    def quietly(self, server: Server) -> AbstractContextManager[object]:
        """The clients of that server begin no trace in the block, and if possible make no span."""
