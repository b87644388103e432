"""What the tasks of one play have done and seen. It travels from process to process."""

import uuid
from collections import Counter, deque


class Journal:
    def __init__(self, forms=("def",)):
        #: Whether the task is a "def" or an "async" one, for each message in turn.
        self.forms = deque(forms)
        self.play = uuid.uuid4().hex
        #: The side effects in their order, but for those of parallel steps, which have none.
        self.effects = []
        self.runs = Counter()
        #: By execution, try and place in the program.
        self.seen = {}
        #: The steps that have an undo to come.
        self.held = set()
        self.retried = {}
        self.emitted, self.may_have_emitted = set(), set()
        #: What is wrong whatever another play does. A task would catch an `assert`.
        self.problems = []

    def expect(self, actual, expected, what):
        if actual != expected:
            self.problems.append(f"{what}: {actual}, not {expected}")

    def saw(self, where, text, *, is_ending):
        """A pass that is ending may be the first to see something, such as a child's cancel."""
        before = self.seen.get(where, text) if is_ending else self.seen.setdefault(where, text)
        self.expect(text, before, f"a replay of {where} saw")
