"""A web process of either release. Each line of input is a call, and gets a line in reply."""

import json
import sys
import time
import traceback

import sqlalchemy as sa
from celery import chord
from click.testing import CliRunner

from celery_durable import executions, migrations, send_event, using
from tests.release.fleet import tasks
from tests.release.fleet.outcomes import STARTED
from tests.release.fleet.tasks import PAID, VALUE, Payment, plain, play
from tests.support.worker_app import app

engine = sa.create_engine(app.conf.durable_database_url)


def release():
    return tasks.RELEASE


def migrate():
    migrations.migrate()


def verify(execution_ids):
    return [finding.message for each in execution_ids for finding in executions.verify(each)]


def check_workers():
    from celery_durable.cli.check import check

    probes = json.loads(CliRunner().invoke(check, ["--json"], obj=app).stdout)["checks"]
    return next(each["detail"] for each in probes if each["name"] == "workers")


def _signature(cohort, scenario):
    return play.si(cohort, scenario, VALUE[:6]).set(task_id=f"{cohort}.{scenario}")


def start_one(cohort, scenario):
    _signature(cohort, scenario).delay()


def start(cohort):
    for scenario in STARTED:
        start_one(cohort, scenario)
    (_signature(cohort, "chained") | plain.s(cohort, "chain-end")).delay()
    header = [_signature(cohort, scenario) for scenario in ("left", "right")]
    chord(header, plain.s(cohort, "chord-end").set(task_id=f"{cohort}.chord-end")).delay()


def send_early(cohort, how):
    """Once the cohort has parked. These events end none of its executions."""
    send = _sender(how)
    send("early", {"cohort": cohort})
    send("item", {"cohort": cohort, "number": 1}, event_id=f"{cohort}.1")
    send("mail", "early", to=f"{cohort}.inbox")
    send(PAID, Payment(cohort=cohort, cents=5))


def send_the_rest(cohort, how):
    send = _sender(how)
    start_one(cohort, "subscribed")  # Both this and the first item are repeats.
    for number in (1, 2, 3):
        send("item", {"cohort": cohort, "number": number}, event_id=f"{cohort}.{number}")
    send(PAID, Payment(cohort=cohort, cents=6))
    send("mail", "late", to=f"{cohort}.inbox")
    send("go", {"cohort": cohort, "word": "went"})
    send("opened", cohort)
    with engine.begin() as connection, using(connection):
        send("mail", "committed", to=f"{cohort}.addressed")
    executions.cancel(f"{cohort}.cancelled")
    if executions.get(f"{cohort}.failed").status == "failed":  # A kill can spare it that.
        executions.retry(f"{cohort}.failed")


def time_a_run(name):
    """Seconds for a start, a send and the result, through a worker."""
    began = time.monotonic()
    result = _signature(name, "addressed").delay()
    send_event("mail", "timed", to=result.id)
    assert result.get(timeout=600) == "timed"
    return time.monotonic() - began


def _sender(how):
    return {"direct": send_event, "delay": send_event.delay}[how]


if __name__ == "__main__":
    for line in sys.stdin:
        name, *args = json.loads(line)
        try:
            reply = {"value": globals()[name](*args)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), flush=True)  # noqa: T201
