"""The filters of `list`, and what its rows show."""

import pytest

from celery_durable.insight.search import pages


def test_list_finds_by_what_people_type(cli, rig):
    @rig.task(name="shop.order", labels=["order_id", "total", "gift"])
    def order(ctx, order_id, total, gift=False, note=""):
        ctx.step("charge", lambda: 1 / total)
        ctx.wait_for_event("ship", "shipped")

    order.apply_async((1017, 19.99, True), task_id="a")
    rig.advance("2h")
    order.apply_async(("1017", 0), {"note": "Zoë"}, task_id="b")
    order.apply_async(("a=b", 1), {"note": "x" * 5000}, task_id="c")
    rig.drain()

    def ids(*args):
        return "".join(each["id"] for each in cli.json("list", *args))

    assert ids("--label", " order_id = 1017 ") == "ba"
    assert ids("--label", "order_id=1017", "--label", "total=19.990") == "a"
    assert (ids("--label", "gift=True"), ids("--label", "order_id=a=b")) == ("a", "c")
    assert (ids("--since", "1h"), ids("--until", "1h ago")) == ("cb", "a")
    assert (ids("--since", "2020-01-01"), ids("--until", "2020-01-01 09:30:00 UTC")) == ("cba", "")
    assert (
        ids("--error", "zerodivisionerror", "--task", "shop.order ") == ids("--text", "ZOË") == "b"
    )
    assert (ids("--step", "ship"), ids("--step", "charge")) == ("ca", "b")
    assert "the label order_id has" in cli("list", "--label", "order=1017").stderr
    assert "the label" not in cli("list", "--label", "order_id=1017", "--until", "9d").stderr
    assert "one phrase" in cli("list", "--text", "order 1017").stderr
    assert "capitals" in cli("list", "--step", "Charge").stderr
    assert "NAME=VALUE" in cli("list", "--label", "1017", code=2).stderr

    rows = [row.partition("shop.order  ")[2] for row in cli("list").stdout.splitlines()[1:]]
    call = '("1017", 0, note="Zoë")'
    assert rows == [
        'at ship; gift=false, order_id="a=b", total=1; (large arguments)',
        f'ZeroDivisionError at charge; gift=false, order_id="1017", total=0; {call}',
        "at ship; gift=true, order_id=1017, total=19.99; (1017, 19.99, true)",
    ]
    assert "Label order_id=1017" in " ".join(cli("show", "a").stdout.split())
    assert cli.json("show", "a")["labels"] == {"gift": True, "order_id": 1017, "total": 19.99}


def test_a_text_search_says_how_far_back_it_looked(cli, rig, monkeypatch):
    monkeypatch.setattr(pages, "MOST_SEARCHED", 2)
    job = rig.task(lambda ctx: None)
    for name in ("needle", "hay-1", "hay-2"):
        job.apply_async(task_id=name)
    for flags in ([], ["--json"]):
        first = cli("list", "--text", "needle", *flags)
        assert "needle" not in first.stdout
        assert "Looked for the text in 2 executions, back to 2" in first.stderr
        rest = cli("list", "--text", "needle", first.stderr.split()[-1], *flags)
        assert ("needle" in rest.stdout, "no older ones" in rest.stderr) == (True, True)


@pytest.mark.parametrize("command", ["list", "cancel", "retry"])
def test_a_filter_with_two_values_is_refused(cli, command):
    refusal = cli(command, "--status", "failed", "--status", "waiting", code=2).stderr
    assert "--status takes one value" in refusal
