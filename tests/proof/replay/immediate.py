"""Running code that is written for an `AsyncContext` in a `def` task, with no event loop."""

from celery_durable.core.api.handles import Handle


def finish(coroutine):
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value
    raise AssertionError("It has awaited something other than ctx.")


class Immediate:
    """Stands for a `Context` or a handle. To await one of its calls is to make it."""

    def __init__(self, real):
        self.real = real

    def __getattr__(self, name):
        member = getattr(self.real, name)
        if name in ("options", "acquire"):
            return lambda *args, **kwargs: Immediate(member(*args, **kwargs))
        if name in ("retry", "emit") or not callable(member):
            return member

        async def call(*args, **kwargs):
            if name in ("wait_any", "wait_all"):
                args = args[0], [handle.real for handle in args[1]]
            value = member(*args, **kwargs)
            return Immediate(value) if isinstance(value, Handle) else value

        return call

    async def __aenter__(self):
        return self.real.__enter__()

    async def __aexit__(self, *raised):
        return self.real.__exit__(*raised)
