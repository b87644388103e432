"""What the library relies on in `Task.replace` and `add_to_chord`."""

from celery import Celery, Task

from celery_durable.runtime.compat.replacing import Additions, divert


def test_a_method_is_diverted_only_for_a_request_with_the_field(app, monkeypatch):
    monkeypatch.setattr(Task, "on_replace", Task.on_replace)
    divert("on_replace", "marked", lambda mark, task, sig: [mark, sig.args[0]])

    @app.task(bind=True, shared=False)
    def echo(self, value):
        return self.replace(echo.s(value - 1)) if value else "usual"

    echo.push_request(marked="mark")
    assert echo.run(1) == ["mark", 0]
    echo.pop_request()
    assert echo.apply((1,)).get() == "usual"


def test_a_member_is_counted_where_celery_counts_it_and_only_once(redis_server, app):
    with Celery(backend=redis_server.url, set_as_current=False) as own:
        backend = own.backend
        backend.add_to_chord("theirs", None)
        additions = Additions(backend, "theirs", "adder")
        for mark, child_id in [("a", "first"), ("lazy", ""), ("a", "again"), ("b", "gone")]:
            additions.count(mark, child_id)
        additions.uncount("b")
        additions.uncount("b")

        assert additions.children() == {"a": "again"}
        [key] = backend.client.keys("*theirs.t")
        assert backend.client.getdel(key) == b"3"
