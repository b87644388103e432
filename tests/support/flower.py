"""A real Flower on loopback, watching a deployment."""

import json
import sys
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

from prometheus_client.parser import text_string_to_metric_families

from tests.support.nodes import ROOT
from tests.support.processes import Process
from tests.support.servers import HOST, free_port
from tests.support.waiting import until


class Flower:
    def __init__(self, deployment):
        port = free_port()
        self.url = f"http://{HOST}:{port}"
        self._app = deployment.app
        command = [
            *(sys.executable, "-m", "celery", "--app=tests.support.worker_app", "flower"),
            *(f"--address={HOST}", f"--port={port}"),
        ]
        env = {
            "PYTHONPATH": str(ROOT),
            "TEST_WORKER_SETTINGS": json.dumps(deployment.settings),
            "FLOWER_UNAUTHENTICATED_API": "true",
        }
        self._process = Process(command, deployment.directory / "flower.log", env=env)

    def start(self):
        self._process.start()
        with self._app.events.default_dispatcher(hostname="probe") as dispatcher:

            def hears_a_probe():
                dispatcher.send("worker-heartbeat")
                try:
                    return self.metric("flower_worker_online", worker="probe")
                except URLError:
                    return False

            self._process.wait_for(hears_a_probe, "Flower to listen")

    def kill(self):
        self._process.kill()

    def read(self, path, method="GET"):
        request = Request(self.url + path, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            return response.read().decode()

    def get(self, path):
        return json.loads(self.read(path))

    def row(self, task_id):
        try:
            return self.get(f"/api/task/info/{task_id}")
        except HTTPError as error:
            if error.code != 404:
                raise
            return {"state": None}

    def until_shown(self, task_id, state):
        """Return the task's row once it has that state."""
        row = None

        def shown():
            nonlocal row
            row = self.row(task_id)
            return row["state"] == state

        try:
            until(shown, f"Flower to show {state}")
        except AssertionError as error:
            raise AssertionError(f"{error}; it shows {row}") from None
        return row

    def samples(self, name, **labels):
        return [
            sample
            for family in text_string_to_metric_families(self.read("/metrics"))
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]

    def metric(self, name, **labels):
        return sum(sample.value for sample in self.samples(name, **labels))
