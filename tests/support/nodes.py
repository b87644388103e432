"""pytest-celery's brokers, backends and workers, over local processes in place of containers."""

import json
import signal as signals
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import redis
from amqp import NotFound
from celery import Celery
from kombu import Connection, Exchange, Queue
from pytest_celery import CeleryTestBackend, CeleryTestBroker, CeleryTestWorker

from tests.support import effects
from tests.support.processes import Process

ROOT = Path(__file__).parents[2]


class _LocalNode:
    """`container` is a `Server` or a `Process`. Only a throwaway server takes faults."""

    def name(self):
        return type(self).__name__

    def start(self):
        self.container.start()

    def stop(self):
        self.container.stop()

    def kill(self):
        self.container.kill()

    def restart(self, *, force=False):
        if force:
            self.kill()
        self.stop()
        self.start()

    def freeze(self):
        self.container.freeze()

    def thaw(self):
        self.container.thaw()


class Service(_LocalNode):
    """A share of a server, under names of its own, so that tests never meet."""

    def __init__(self, server=None, url=None):
        super().__init__(server)
        self.url = url or server.url
        self.prefix = f"test-{uuid.uuid4().hex[:12]}."

    def ready(self):
        return self.container is None or self.container.ready()

    def config(self):
        return {"url": self.url, "host_url": self.url}

    def teardown(self):
        pass


class _OnRedis(Service):
    def flush(self):
        """Lose all that it holds."""
        with redis.Redis.from_url(self.url) as client:
            for key in client.scan_iter(f"{self.prefix}*"):
                client.delete(key)

    teardown = flush


class RedisBroker(_OnRedis, CeleryTestBroker):
    def settings(self):
        options = {"global_keyprefix": self.prefix}
        return {"broker_url": self.url, "broker_transport_options": options}

    def queue(self, name="celery"):
        """The name to use for a queue on this broker."""
        return name

    def depth(self, name="celery"):
        with redis.Redis.from_url(self.url) as client:
            return client.llen(self.prefix + name)

    def unacked(self):
        with redis.Redis.from_url(self.url) as client:
            return client.hlen(f"{self.prefix}unacked")


class RabbitMQBroker(Service, CeleryTestBroker):
    # Names keep tests apart here, because AMQP has no way to create a virtual host.
    def __init__(self, server):
        super().__init__(server)
        self._queues = set()

    def settings(self):
        return {
            "broker_url": self.url,
            "task_default_queue": self.queue(),
            "control_exchange": f"{self.prefix}control",
            "event_exchange": f"{self.prefix}events",
        }

    def queue(self, name="celery"):
        """The name to use for a queue on this broker."""
        self._queues.add(self.prefix + name)
        return self.prefix + name

    def depth(self, name="celery"):
        with Connection(self.url) as connection:
            return Queue(self.queue(name))(connection).queue_declare().message_count

    def unacked(self):
        """AMQP cannot count these, so the default queue's workers are asked what they hold."""
        with Connection(self.url) as connection:
            workers = Queue(self.queue())(connection).queue_declare().consumer_count
        if not workers:
            return 0
        with Celery(set_as_current=False) as app:
            app.conf.update(self.settings())
            ask = app.control.inspect(timeout=30, limit=workers)
            replies = (ask.scheduled(), ask.reserved(), ask.active())
        return sum(len(held) for reply in replies for held in reply.values())

    def flush(self):
        """Lose the messages that no worker has taken."""
        with Connection(self.url) as connection:
            for name in self._queues:
                with suppress(NotFound):
                    connection.channel().queue_purge(name)

    def teardown(self):
        exchanges = ["control.pidbox", "events"]
        with Connection(self.url) as connection:
            for name in self._queues:
                Queue(name)(connection).delete()
            for name in [*self._queues, *(self.prefix + name for name in exchanges)]:
                Exchange(name)(connection).delete()


class RedisBackend(_OnRedis, CeleryTestBackend):
    def settings(self):
        options = {"global_keyprefix": self.prefix}
        return {"result_backend": self.url, "result_backend_transport_options": options}


class UrlBackend(Service, CeleryTestBackend):
    """One that needs no server of its own: `db+sqlite://...` or `rpc://`."""

    def __init__(self, url):
        super().__init__(url=url)

    def settings(self):
        return {"result_backend": self.url}


class Worker(_LocalNode, CeleryTestWorker):
    """`celery worker` in a subprocess. `stop` is a warm shutdown; `kill` takes its children too."""

    def __init__(self, app, name, directory, settings, *, pool, concurrency, queues, args, env):
        self._name = name
        self._queues = queues
        command = [
            *(sys.executable, "-m", "celery", "--app=tests.support.worker_app", "worker"),
            *(f"--hostname={self.hostname()}", f"--pool={pool}", f"--concurrency={concurrency}"),
            *(f"--queues={','.join(queues)}", f"--loglevel={self.log_level}"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat", *args),
        ]
        env = {
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
            "C_FORCE_ROOT": "1",
            "TMPDIR": str(directory),  # a killed worker leaves its temporary files
            "TEST_WORKER_SETTINGS": json.dumps(settings),
            effects.VARIABLE: str(directory),
            **env,
        }
        super().__init__(Process(command, directory / f"{name}.log", env=env), app)

    log_level = "INFO"

    @property
    def worker_name(self):
        return self._name

    @property
    def worker_queue(self):
        return self._queues[0]

    @property
    def running(self):
        return self.container.running

    def name(self):
        return self._name

    def hostname(self):
        return f"{self._name}@localhost"

    def ready(self):
        return self.running and f"{self.hostname()} ready." in self.logs()

    def start(self, *, wait=True):
        self.container.start()
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        self.container.wait_for(self.ready, f"{self._name} to start")

    def wait_for_log(self, log, message="", timeout=30):
        what = message or f"{self._name} to log {log!r}"
        self.container.wait_for(lambda: log in self.logs(), what, timeout)

    def assert_log_does_not_exist(self, log, message=""):
        assert log not in self.logs(), message or f"{self._name} logged {log!r}"

    def kill(self, signal="SIGKILL"):
        """Any other signal goes to the main process alone, and is not waited for."""
        signum = signals.Signals[signal] if isinstance(signal, str) else signal
        if signum == signals.SIGKILL:
            self.container.kill()
        else:
            self.container.send_signal(signum)

    def begin_warm_shutdown(self):
        """Returns once a pass would stop at its next checkpoint."""
        self.kill("SIGTERM")
        self.wait_for_log("Draining")

    def pids(self):
        """The main process, then its children."""
        return [self.container.pid, *(child.pid for child in self.container.children())]

    def teardown(self):
        self.kill()
