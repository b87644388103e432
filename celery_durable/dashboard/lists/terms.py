"""What is meant by the text in the search box."""

from __future__ import annotations

import re
from typing import NamedTuple

_NAMED = re.compile(r"([^\W\d][\w. ]*?)\s*(?:=|:\s)\s*(.+)")
#: What is picked up along with a value that is copied from a log or a chat.
_AROUND = " \t\r\n#\"'`“”‘’,;()<>?!"  # noqa: RUF001


class Term(NamedTuple):
    whole: str
    #: The part that identifies something: `1017` of "order #1017 is stuck".
    value: str
    #: The other words, which may be in a label's name.
    hints: tuple[str, ...]

    @classmethod
    def read(cls, typed: str) -> Term:
        if named := _NAMED.fullmatch(typed):
            return cls(typed, _bare(named[2]), tuple(named[1].casefold().split()))
        words = [_bare(word) for word in re.sub(r"(?<=\w)#", " #", typed).split()]
        if len(words) > 1 and (telling := [word for word in words if re.search(r"[\d@]", word)]):
            value = max(telling, key=len)
            return cls(typed, value, tuple(word.casefold() for word in words if word != value))
        return cls(typed, _bare(typed), ())

    @property
    def values(self) -> list[str]:
        """The closest to what was typed come first."""
        return list(dict.fromkeys([self.whole, self.value, self.value.lower(), self.value.upper()]))

    @property
    def ids(self) -> list[str]:
        """Also with its words joined, as in `order-1017`."""
        joined = [f"{hint}{by}{self.value}" for hint in self.hints[:2] for by in "-_:"]
        return list(dict.fromkeys([self.whole, self.whole.lower(), *joined, *self.values]))

    def is_about(self, name: str, value: object) -> bool:
        """Whether its words name this label."""
        is_named = any(len(hint) > 2 and hint in name.casefold() for hint in self.hints)
        return is_named and str(value).casefold() == self.value.casefold()


def _bare(text: str) -> str:
    return text.strip(_AROUND).rstrip(".:") or text
