"""Throwaway servers on loopback, run from the binaries at hand.

Each keeps its port and its data across `stop`, `kill`, `start` and `restart`.
"""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
from pathlib import Path
from typing import ClassVar

from sqlalchemy import make_url

from tests.support.processes import Process, scratch_directory

HOST = "127.0.0.1"


class ServerMissingError(Exception):
    """The message says how to get the server."""


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def _reply(port, request=b""):
    try:
        with socket.create_connection((HOST, port), timeout=5) as connection:
            connection.sendall(request)
            return connection.recv(64)
    except OSError:
        return b""


def _unprivileged(account):
    """The account to run as, where a server would refuse to run as root."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam(account).pw_name
    except KeyError:
        return "nobody"


class ExternalServer:
    """A server named by the environment. It is not ours, so it offers no faults."""

    def __init__(self, url):
        self.url = url

    def ready(self):
        return True

    def close(self):
        pass


class Server:
    name: str
    package: str
    variable = None
    account = None
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.program = self.find_program()
        self.user = _unprivileged(self.account) if self.account else None
        self.directory = scratch_directory(self.name.lower(), self.user)
        self.port = free_port()
        self.process = self.prepare()

    def find_program(self):
        raise NotImplementedError

    def prepare(self):
        """Create the server's files, and return its process, not yet started."""
        raise NotImplementedError

    def ready(self):
        raise NotImplementedError

    def start(self):
        self.process.start()
        self.process.wait_for(self.ready, f"{self.name} to accept connections", timeout=120)

    def stop(self):
        self.process.stop(self.stop_signal)

    def kill(self):
        self.process.kill()

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        self.process.freeze()

    def thaw(self):
        self.process.thaw()

    def logs(self):
        return self.process.logs()

    def close(self):
        self.kill()
        shutil.rmtree(self.directory, ignore_errors=True)

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.start()
            on_failure.pop_all()
        return self

    def __exit__(self, *exc_info):
        self.close()

    def _which(self, program, first=()):
        path = os.pathsep.join([*map(str, first), os.environ.get("PATH", ""), "/usr/sbin"])
        if found := shutil.which(program, path=path):
            return Path(found)
        otherwise = f", or set {self.variable}" if self.variable else ""
        raise ServerMissingError(
            f"Needs {self.name}: install it (apt install {self.package}){otherwise}"
        )

    def _process(self, *command, env=None, log="server.log"):
        return Process(command, self.directory / log, env=env, user=self.user)

    def _run(self, *command):
        done = subprocess.run(
            command, cwd=self.directory, user=self.user, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr}"


class Postgres(Server):
    name = "PostgreSQL"
    package = "postgresql"
    variable = "TEST_POSTGRES_URL"
    account = "postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave
    settings: ClassVar = {}

    @property
    def url(self):
        return f"postgresql://postgres@{HOST}:{self.port}/postgres"

    def find_program(self):
        debian = Path("/usr/lib/postgresql").glob("*/bin")
        newest_first = sorted(debian, key=lambda path: -float(path.parent.name))
        return self._which("postgres", newest_first).resolve()

    def prepare(self):
        data = self.directory / "data"
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        self._run(self.program.with_name("initdb"), "--no-sync", *options, data)
        # Without fsync a commit still survives the death of the server, only not of the host.
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "full_page_writes": "off",
            "max_connections": 300,
            "shared_buffers": "64MB",
            **self.settings,
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        return self._process(self.program, "-D", data, *flags)

    def ready(self):
        return "ready to accept connections" in self.logs()

    def close(self):
        self.process.stop(signal.SIGQUIT)  # as quick as a kill, but frees its shared memory
        super().close()


class PgBouncer(Server):
    """In transaction mode, in front of every database of the server at `upstream_url`."""

    name = "PgBouncer"
    package = "pgbouncer"
    account = "postgres"

    def __init__(self, upstream_url):
        self.upstream = make_url(upstream_url)
        super().__init__()

    @property
    def url(self):
        return f"postgresql://postgres@{HOST}:{self.port}/{self.upstream.database}"

    def find_program(self):
        return self._which("pgbouncer")

    def prepare(self):
        target = {
            "host": self.upstream.host or HOST,
            "port": self.upstream.port or 5432,
            "user": self.upstream.username or pwd.getpwuid(os.geteuid()).pw_name,
            "password": self.upstream.password,
        }
        lines = [
            "[databases]",
            "* = " + " ".join(f"{name}='{value}'" for name, value in target.items() if value),
            "[pgbouncer]",
            f"listen_addr = {HOST}",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = any",
            "pool_mode = transaction",
            # Spreads one client over several sessions, which exposes any state kept in one.
            "server_round_robin = 1",
            "max_client_conn = 300",
        ]
        config = self.directory / "pgbouncer.ini"
        config.write_text("\n".join(lines) + "\n")
        config.chmod(0o644)
        return self._process(self.program, config)

    def ready(self):
        return "process up" in self.logs()

    def stop(self):
        self.kill()  # it keeps no data, and newer versions wait for clients on SIGTERM


class MariaDB(Server):
    name = "MariaDB"
    package = "mariadb-server"
    variable = "TEST_MYSQL_URL"
    account = "mysql"

    @property
    def url(self):
        return f"mysql://root@{HOST}:{self.port}/mysql"

    def find_program(self):
        return self._which("mariadbd")

    def prepare(self):
        common = [
            "--no-defaults",
            f"--datadir={self.directory / 'data'}",
            f"--tmpdir={self.directory}",
            "--innodb-log-file-size=16M",
            "--innodb-flush-log-at-trx-commit=2",
            "--debug-no-sync",
        ]
        install = self._which("mariadb-install-db")
        self._run(install, *common, "--auth-root-authentication-method=normal", "--skip-test-db")
        return self._process(
            self.program,
            *common,
            f"--bind-address={HOST}",
            f"--port={self.port}",
            f"--socket={self.directory / 'socket'}",
            "--max-connections=300",
        )

    def ready(self):
        return "ready for connections" in self.logs()


class Redis(Server):
    name = "Redis"
    package = "redis-server"
    variable = "TEST_REDIS_URL"
    append_only = "yes"

    @property
    def url(self):
        return f"redis://{HOST}:{self.port}/0"

    def find_program(self):
        return self._which("redis-server")

    def prepare(self):
        return self._process(
            self.program,
            *("--bind", HOST, "--port", self.port, "--dir", self.directory),
            *("--save", "", "--appendonly", self.append_only, "--appendfsync", "no"),
        )

    def ready(self):
        return "Ready to accept connections" in self.logs()


class RabbitMQ(Server):
    name = "RabbitMQ"
    package = "rabbitmq-server"
    variable = "TEST_RABBITMQ_URL"

    @property
    def url(self):
        return f"amqp://guest:guest@{HOST}:{self.port}//"

    def find_program(self):
        # Debian's wrapper on the PATH switches user and writes to the system's directories.
        return self._which("rabbitmq-server", ["/usr/lib/rabbitmq/bin"])

    def prepare(self):
        home = self.directory
        # Left to itself, Erlang starts a port mapper that stays for good.
        mapper = {"ERL_EPMD_PORT": str(free_port()), "ERL_EPMD_ADDRESS": HOST}
        self._mapper = self._process(self._which("epmd"), env=mapper, log="epmd.log")
        (home / "rabbitmq.conf").write_text(f"listeners.tcp.1 = {HOST}:{self.port}\n")
        (home / "plugins").write_text("[].\n")
        (home / "env.conf").touch()
        env = {
            **mapper,
            "HOME": home,
            "RABBITMQ_NODENAME": f"test{self.port}@localhost",
            "RABBITMQ_DIST_PORT": free_port(),
            "RABBITMQ_CONF_ENV_FILE": home / "env.conf",
            "RABBITMQ_CONFIG_FILE": home / "rabbitmq.conf",
            "RABBITMQ_ADVANCED_CONFIG_FILE": home / "advanced.config",
            "RABBITMQ_ENABLED_PLUGINS_FILE": home / "plugins",
            "RABBITMQ_MNESIA_BASE": home / "data",
            "RABBITMQ_LOG_BASE": home,
            "RABBITMQ_LOGS": "-",
            "ERL_FLAGS": "-kernel inet_dist_use_interface {127,0,0,1}",
        }
        return self._process(self.program, env={name: str(value) for name, value in env.items()})

    def start(self):
        if not self._mapper.running:
            self._mapper.start()
            port = int(self._mapper.env["ERL_EPMD_PORT"])
            self._mapper.wait_for(lambda: _reply(port, b"\x00\x01n"), "Erlang's port mapper")
        super().start()

    def ready(self):
        return bool(_reply(self.port, b"AMQP\x00\x00\x09\x01"))

    def close(self):
        self.kill()
        self._mapper.kill()
        super().close()


REPLACEABLE = (Postgres, MariaDB, Redis, RabbitMQ)


@contextlib.contextmanager
def provide(server_class):
    """The server that the environment names, else a throwaway one."""
    if url := os.environ.get(server_class.variable):
        yield ExternalServer(url)
    else:
        with server_class() as server:
            yield server
