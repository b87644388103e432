"""How quickly things recover, at default settings unless an option scales them down."""

import time
from functools import partial

import psutil

from celery_durable import send_event
from celery_durable.core.policy import Policy
from tests.chaos import probes
from tests.chaos.stage import Stage, say
from tests.support.waiting import until

_TRIALS = 5


def _stage(options):
    settings = {
        "durable_lease": options.lease,
        "durable_sweep_interval": Policy.sweep_interval,
        "durable_redeliver_after": options.redeliver_after,
    }
    return Stage([probes.__name__], settings)


def _judge(what, value, target, unit):
    met = value < target
    say(f"{what}: {value:.2f}{unit} (target: under {target:g}{unit}) {'met' if met else 'MISSED'}")
    return met


def _time_to_run_again(deployment, harm, options):
    """Harms the process as soon as it has the step, when its lease has longest to run."""
    execution_id = probes.hang_once.delay().id
    pid = deployment.effects.wait_for(execution_id, "ran")["pid"]
    harmed = time.time()
    harm(pid)
    again = until(
        lambda: deployment.effects.entries(execution_id)[1:],
        "the step to run again",
        timeout=2 * (options.lease + options.redeliver_after) + 30,
    )
    return again[0]["time"] - harmed


def child(options):
    with _stage(options) as stage:
        stage.start_workers(1, concurrency=2)
        times = [
            _time_to_run_again(stage.deployment, lambda pid: psutil.Process(pid).kill(), options)
            for _ in range(_TRIALS)
        ]
    return _judge(f"A killed child's execution runs again, worst of {_TRIALS}", max(times), 2, " s")


def _host(options, adjective, fault):
    say(f"Waiting out the {options.lease:g} s lease of a {adjective} host")
    with _stage(options) as stage:
        workers = stage.start_workers(2, concurrency=1)

        def harm(pid):
            fault(next(worker for worker in workers if pid in worker.pids()))

        seconds = _time_to_run_again(stage.deployment, harm, options)
    target = options.lease + Policy.sweep_interval
    return _judge(f"A {adjective} host's execution runs again", seconds, target, " s")


dead_host = partial(_host, adjective="dead", fault=lambda worker: worker.kill())
frozen_host = partial(_host, adjective="frozen", fault=lambda worker: worker.freeze())


def send(options):
    """The result backend is on the same Redis, as it often is, and so is down too."""
    calls = [lambda: probes.nothing.apply_async(()), lambda: send_event.delay("measured")]
    met = []
    with _stage(options) as stage:
        broker = stage.deployment.broker
        for adjective, fault in (("dead", broker.kill), ("frozen", broker.freeze)):
            times = []
            for call in calls:
                call()  # An open connection is the slower case: it is tried, and then a new one.
                fault()
                began = time.monotonic()
                call()
                times.append(time.monotonic() - began)
                broker.restart(force=True)
                _until_publishing(broker)
            met.append(
                _judge(f"A start or a send with the broker {adjective}", max(times), 2, " s")
            )
    return all(met)


def _until_publishing(broker):
    broker.flush()
    until(lambda: probes.nothing.delay() and broker.depth(), "the sender to reconnect")


def backlog(options):
    hints, seconds = options.backlog_hints, options.backlog_seconds
    with _stage(options) as stage:
        deployment, broker = stage.deployment, stage.deployment.broker
        for number in range(2):
            # A queue of its own for each, or one worker could reserve both tasks.
            deployment.start_worker(concurrency=1, queues=("celery", f"busy{number}"))
            busy = probes.hang_once.apply_async(queue=f"busy{number}")
            deployment.effects.wait_for(busy.id, "ran")
        before = broker.depth() + broker.unacked()
        for number in range(1, hints + 1):
            probes.nothing.delay()
            if number % 5000 == 0:
                say(f"  {number:,} of {hints:,} hints queued")
        began, peak = time.monotonic(), 0
        while (left := began + seconds - time.monotonic()) > 0:
            time.sleep(min(left, 15))
            peak = max(peak, broker.depth() + broker.unacked() - before)
            say(f"  {time.monotonic() - began:3.0f} s: {peak:,} messages")
        assert peak >= hints, "The workers were not kept busy"
        assert all(worker.running for worker in deployment.workers), "A worker ended"
    what = f"Redelivery grows a queue of {hints:,} hints in {seconds:g} s by"
    return _judge(what, 100 * (peak - hints) / hints, 10, "%")
