"""A deployment on servers of its own. Those that the environment names never take faults."""

import contextlib

import sqlalchemy as sa

from tests.chaos import logs
from tests.support.deployment import Deployment
from tests.support.nodes import RabbitMQBroker, RedisBackend, RedisBroker
from tests.support.proxy import Proxy
from tests.support.servers import MariaDB, Postgres, RabbitMQ, Redis

DATABASES = {"postgresql": (Postgres, "postgresql+psycopg"), "mariadb": (MariaDB, "mysql+pymysql")}
BROKERS = ("redis", "rabbitmq")


class Stage:
    """Its app is the current one, in every thread. Redis holds the results, with either broker."""

    def __init__(
        self, tasks, settings, *, database="postgresql", broker="redis", connections=300, logs=None
    ):
        #: Whether to keep the logs. They are also kept after an exception, or if told where.
        self.failed = False
        #: What stands between each worker and the database, if anything does.
        self.proxies = {}
        self.concurrency = None
        self._logs = logs
        with contextlib.ExitStack() as stack:
            server_class, driver = DATABASES[database]
            self.database = server_class()
            self.database.process.command.append(f"--max_connections={connections}")
            stack.enter_context(self.database)
            url = _create_database(sa.make_url(self.database.url).set(drivername=driver))
            self.engine = sa.create_engine(url, poolclass=sa.NullPool)
            redis = stack.enter_context(Redis())
            self._servers = [self.database, redis]
            if broker == "rabbitmq":
                self._servers.append(stack.enter_context(RabbitMQ()))
                node = RabbitMQBroker(self._servers[-1])
            else:
                node = RedisBroker(redis)
            self.deployment = stack.enter_context(
                Deployment(url, node, RedisBackend(redis), tasks=tasks, settings=settings)
            )
            self._stack = stack.pop_all()
        self.deployment.app.set_current()
        self.deployment.app.set_default()

    def start_workers(self, count, concurrency, *, proxied=False):
        """Each takes the common queue, and one that has its name."""
        deployment, workers = self.deployment, []
        self.concurrency = concurrency
        for number in range(1, count + 1):
            proxy = self._stack.enter_context(Proxy(deployment.database_url)) if proxied else None
            worker = deployment.add_worker(
                concurrency=concurrency,
                queues=("celery", f"worker{number}"),
                settings={"durable_database_url": proxy.url} if proxy else None,
            )
            if proxy:
                self.proxies[worker.name()] = proxy
            worker.start(wait=False)
            workers.append(worker)
        for worker in workers:
            worker.wait_until_ready()
        return workers

    def __enter__(self):
        return self

    def __exit__(self, error_class, *_):
        with self._stack:
            if error_class or self.failed or self._logs:
                say(f"The logs are in {logs.keep(self.deployment, self._servers, self._logs)}")


def _create_database(server_url):
    admin = sa.create_engine(server_url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with admin.connect() as connection:
        connection.exec_driver_sql("CREATE DATABASE chaos")
    return server_url.set(database="chaos").render_as_string(hide_password=False)


def say(text):
    print(text, flush=True)  # noqa: T201
