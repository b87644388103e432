import contextlib
import os
import subprocess
import sys
import uuid
from decimal import Decimal

import pytest

from celery_durable import Limit
from tests.support.rig import RiggedHarness, app_on

HOSTILE = 'a"}\\\n\x1b[2J\u202e'


def fill(rig, limit, *ids):
    @rig.task(limit=limit)
    def export(ctx):
        ctx.wait_for_event("go", "go")

    for each in ids:
        export.apply_async(task_id=each)
    rig.drain()


def ids(parties):
    return [party["execution_id"] for party in parties]


def test_limits_come_with_the_longest_line_first(cli_for, database_url):
    with contextlib.closing(RiggedHarness(database_url)) as rig:
        cli, exports = cli_for(rig.app), Limit("exports", concurrency=1)
        assert (cli.json("limits"), cli.json("stats")["limits"]) == ([], [])
        fill(rig, exports.of("acme"), "a0")
        fill(rig, exports.of(42), *(f"n{number}" for number in range(6)))
        fill(rig, Limit("api", rate="1/90m"), "r0", "r1")
        listed = cli.json("limits")
        assert [(it["name"], it["value"], it["held"], it["waiting"]) for it in listed] == [
            ("exports", "42", 1, 5),
            ("api", None, 1, 1),
            ("exports", "acme", 1, 0),
        ]
        assert (ids(listed[0]["holders"]), ids(listed[0]["line"])) == (["n0"], ["n1", "n2", "n3"])
        assert (listed[1]["rate"], listed[1]["rate_used"]) == ("1/90m", 1)
        assert listed[1]["room_at"] > listed[1]["line"][0]["asked_at"]
        assert [each["value"] for each in cli.json("limits", "exports")] == ["42", "acme"]
        [one] = cli.json("limits", "exports", 42)
        assert ids(one["line"]) == [f"n{number}" for number in range(1, 6)]
        assert cli.json("limits", "exports", "nobody") == []
        rig.skip("1h")
        totals = cli.json("stats")["limits"]
        assert [round(each.pop("longest_wait_seconds") / 3600) for each in totals] == [1, 1]
        assert totals == [
            {"name": "exports", "values": 2, "held": 2, "waiting": 5, "capped": False},
            {"name": "api", "values": 1, "held": 1, "waiting": 1, "capped": False},
        ]


def test_the_text_says_what_it_leaves_out(cli, rig):
    exports = Limit("exports", concurrency=1)
    fill(rig, exports.of("acme"), "a0", "a1", "a2", "a3")
    fill(rig, exports.of("other"), "o0")
    done = cli("limits", "--limit", 1)
    assert done.stdout.splitlines()[1].split()[:6] == ["exports", "acme", "1", "of", "1", "3"]
    assert "There are more" in done.stderr
    text = cli("limits", "exports", "acme", "--limit", 2).stdout
    assert ("a2" in text, "a3" in text, text.endswith("and 1 more\n")) == (True, False, True)
    assert "Did you mean 'exports'?" in cli("limits", "export").stderr
    assert "is empty" in cli("limits", "", code=2).stderr
    assert "Waits for  #task: the limit 'exports' for 'acme'" in cli("show", "a1").stdout
    assert "Holds      #task: the limit 'exports' for 'acme'" in cli("show", "a0").stdout
    assert cli.json("show", "a1")["limits"] == [
        {"name": "exports", "value": "acme", "key": "#task", "held": False}
    ]


@pytest.mark.parametrize("value", [7, uuid.UUID(int=7), ["a", 7], Decimal("1.5"), None, "", "a, b"])
def test_a_value_is_found_as_it_is_shown(cli, rig, value):
    limit = Limit("exports", concurrency=1)
    fill(rig, limit.of(value), "wanted")
    [listed] = cli.json("limits")
    fill(rig, limit.of("other"), "other")
    assert cli.json("limits", "exports", listed["value"]) == [listed]


def test_names_and_values_stay_text(cli, rig):
    fill(rig, Limit(HOSTILE, concurrency=1).of(HOSTILE), HOSTILE, "behind")
    commands = [["limits"], ["limits", HOSTILE], ["stats"], ["stats", "--prometheus"]]
    for args in [*commands, ["show", HOSTILE], ["explain", "behind"]]:
        text = cli(*args).stdout
        assert "x1b" in text
        assert all(line.isprintable() for line in text.split("\n"))
    samples = cli("stats", "--prometheus").stdout.splitlines()
    assert r'celery_durable_limit_waiting{limit="a\"}\\\\n\\x1b[2J\\u202e"} 1' in samples


def test_check_fails_for_a_limit_on_a_plain_task(cli_for):
    with app_on("memory://", task_always_eager=True) as app:
        app.task(name="paged", limit=100, shared=False)(print_nothing)
        cli_for(app)("check")
        app.task(name="plain", limit=[Limit("api", rate="1/s")], shared=False)(print_nothing)
        *_, last = cli_for(app).json("check", code=1)["checks"]
    assert (last["name"], last["status"]) == ("limits", "failed")
    assert "is the limit= of 'plain'. Declare the task with @durable_task" in last["detail"]


def print_nothing():
    pass


def test_a_worker_does_not_start_with_a_limit_on_a_plain_task(tmp_path):
    (tmp_path / "proj.py").write_text(
        "from celery import Celery\n"
        "from celery_durable import Limit\n"
        "app = Celery(broker='memory://')\n"
        "@app.task(limit=Limit('api', rate='1/s'))\n"
        "def plain(): pass\n"
    )
    command = [sys.executable, "-m", "celery", "-A", "proj", "worker", "--pool", "solo"]
    env = {**os.environ, "CELERY_BROKER_URL": "memory://"}
    done = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, timeout=60, check=False
    )
    assert done.returncode == 1
    assert b"is the limit= of 'proj.plain'" in done.stderr
