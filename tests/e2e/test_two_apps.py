"""Two apps in one process share nothing."""

import json
import sys

from tests.support.deployment import Deployment
from tests.support.nodes import ROOT, RedisBackend, RedisBroker
from tests.support.processes import Process


def test_two_apps_keep_the_same_id_and_event_apart(redis_server, new_database, tmp_path):
    settings = []
    for _ in range(2):
        services = RedisBroker(redis_server), RedisBackend(redis_server)
        with Deployment(new_database("sqlite"), *services) as deployment:
            settings.append(deployment.settings)
    command = [sys.executable, "-m", "tests.e2e.two_apps", json.dumps(settings)]
    process = Process(command, tmp_path / "log", env={"PYTHONPATH": str(ROOT)})

    process.start()
    try:
        assert process.wait(120) == 0, process.logs()
    finally:
        process.kill()

    assert json.loads((tmp_path / "seen.json").read_text()) == [
        ["first", "completed", "waiting"],
        ["second", "completed", "completed"],
    ]
