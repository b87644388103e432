"""`make demo`, after its install."""

import contextlib
import signal
import sys

import psutil
import pytest

from tests.support.nodes import ROOT
from tests.support.processes import Process
from tests.support.waiting import until


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def demo(tmp_path, scratch):
    env = {"PYTHONPATH": str(ROOT), "TMPDIR": str(scratch)}
    process = Process([sys.executable, "-m", "examples.demo"], tmp_path / "demo.log", env=env)
    process.start()
    yield process
    process.stop()


def processes_in(directory):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cwd().startswith(str(directory)):
                found.append(process)
    return found


def assert_nothing_is_left(scratch):
    until(lambda: not processes_in(scratch), "the demo's processes to end")
    assert list(scratch.iterdir()) == []


def test_the_demo_resumes_a_refund_on_a_new_worker(demo, scratch):
    assert demo.wait(timeout=120) == 0, demo.logs()

    output = demo.logs()
    assert "WAITING" in output
    assert "result.get() == 'refunded'" in output
    assert output.count("post-card: ") == output.count("pay: ") == 1
    assert_nothing_is_left(scratch)


def test_an_interrupted_demo_fails_and_leaves_nothing_behind(demo, scratch):
    demo.wait_for(lambda: len(processes_in(scratch)) >= 3, "the demo's worker to have a child")

    demo.send_signal(signal.SIGTERM)

    assert demo.wait(timeout=60) != 0
    assert_nothing_is_left(scratch)
