"""Children of a map that end when a test says so, and how it says."""

from celery_durable import RetryPolicy, executions, send_event


class Fleet:
    """A child holds something that can be undone, and then waits to be told how to end."""

    def __init__(self, rig, **options):
        self._rig = rig
        #: The numbers of the children that a deploy has broken, and of those whose undo pauses.
        self.broken, self.slow_to_undo = set(), set()

        @rig.task(**options)
        def child(ctx, number):
            self.hold(ctx, number)
            if number in self.broken:
                ctx.sleep("hold", 0)
            if ctx.wait_for_event("told", "told").payload == "fail":
                raise ConnectionError(number)
            return number * 10

        self.child = child

    def hold(self, ctx, name):
        def undo(_):
            if name in self.slow_to_undo:
                self.slow_to_undo.remove(name)
                raise TimeoutError
            self._rig.effect(f"undo {name}")

        hourly = RetryPolicy(backoff="1h", jitter=False)
        ctx.options(undo=undo, retry=hourly).step("hold", self._rig.effect, f"hold {name}")

    def map(self, count, task_options=None, *, undoable=True, **options):
        @self._rig.task(**task_options or {})
        def parent(ctx):
            if undoable:
                self.hold(ctx, "parent")
            outcomes = ctx.map("all", map(self.child.s, range(count)), **options)
            return [each if isinstance(each, int) else type(each).__name__ for each in outcomes]

        return self._rig.run(parent)

    def _all(self):
        found = executions.list(task=self.child, app=self._rig.app)
        return {each.args[0]: each for each in reversed(found)}

    def id_of(self, number):
        return self._all()[number].id

    def statuses(self):
        return {number: each.status for number, each in self._all().items()}

    def unfinished(self):
        return sorted(number for number, each in self._all().items() if each.ended_at is None)

    def tell(self, number, how="succeed"):
        send_event("told", how, to=self.id_of(number))

    def finish(self, number, how="succeed"):
        self.tell(number, how)
        self._rig.drain()
