"""SQS, as moto serves it on loopback. Nothing here can reach AWS or a metadata address."""

import contextlib
import os
import sys
from pathlib import Path

import pytest
from kombu import Connection
from pytest_celery import CeleryTestBroker

from tests.support.nodes import Service
from tests.support.servers import HOST, Server

KEY = "testing"
REGION = "us-east-1"


class Moto(Server):
    name = "moto"

    @property
    def url(self):
        return f"sqs://{KEY}:{KEY}@{HOST}:{self.port}"

    def find_program(self):
        return Path(sys.executable)

    def prepare(self):
        return self._process(self.program, "-m", "moto.server", "-H", HOST, "-p", self.port)

    def ready(self):
        return "Running on" in self.logs()


@contextlib.contextmanager
def moto_alone():
    """A server, which is all of AWS that this process and its children know."""
    server = Moto()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": f"http://{HOST}:{server.port}",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": HOST,
        }.items():
            patch.setenv(name, value)
        with server:
            yield server


class SqsBroker(Service, CeleryTestBroker):
    def settings(self):
        options = {
            "region": REGION,
            "is_secure": False,
            "queue_name_prefix": self.prefix,
            # A killed worker's last request would take a message for this long.
            "wait_time_seconds": 1,
            "polling_interval": 0.05,
        }
        return {"broker_url": self.url, "broker_transport_options": options}

    def queue(self, name="celery"):
        return name

    def flush(self):
        """Lose all that it holds."""
        options = self.settings()["broker_transport_options"]
        with Connection(self.url, transport_options=options) as connection:
            connection.default_channel.queue_purge(self.queue())
