"""The pytest plugin for Celery's suite. It sets the mode, and notes each outcome."""

import fcntl
import json
import socket
import sys
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--mode")
    parser.addoption("--ports", type=json.loads, help="those of the servers that it may use")
    parser.addoption("--outcomes", type=Path, help="the file to write them to")
    parser.addoption("--share", type=json.loads, help="[i, n]: every nth test, from the ith")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    """Before the suite's conftest imports its tasks."""
    options = early_config.known_args_namespace
    confine_to(options.ports)
    if options.mode != "plain":  # A plain run does not even import the library.
        from tests.conformance import shim

        shim.install(park=options.mode == "parked")


def pytest_configure(config):
    config.pluginmanager.register(Recorder(config.option.outcomes))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    share, shares = config.option.share
    items[:] = items[share::shares]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    """Tests of a thousand tasks have a minute each, so the runs take turns at them."""
    with item.config.option.outcomes.with_name("turn").open("w") as turn:
        if "large" in item.name:
            fcntl.lockf(turn, fcntl.LOCK_EX)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    try:
        return (yield)
    finally:
        if item.config.option.mode != "plain" and "manager" in item.fixturenames:
            from tests.conformance import shim

            shim.forget_leftovers()


def confine_to(ports):
    """The suite falls back on default addresses, where someone's real servers may be."""
    listeners = []

    def check(event, args):
        if event == "socket.bind":  # Some tests put a proxy of their own before the broker.
            listeners.append(args[0])
        elif event == "socket.connect" and args[0].family != socket.AF_UNIX:
            own = [each.getsockname()[1] for each in listeners if each.fileno() >= 0]
            if args[1][0] != "127.0.0.1" or args[1][1] not in (*ports, *own):
                raise ConnectionRefusedError(f"{args[1]} is not a server of this run")

    sys.addaudithook(check)


class Recorder:
    def __init__(self, path):
        self._path = path
        self._outcomes = {}

    def pytest_runtest_logreport(self, report):
        test = report.nodeid.removeprefix("t/integration/")
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            why = (crash.message if crash else report.longreprtext).partition("\n")[0]
            if why.startswith("[XPASS"):  # It does better than Celery expects.
                self._outcomes[test] = "passed"
            elif not self._outcomes.get(test, "").startswith("failed"):
                self._outcomes[test] = f"failed: {why[:200]}"
        elif report.skipped:
            self._outcomes.setdefault(test, "skipped")
        elif report.when == "teardown":  # Not before, or a failed subtest could be hidden.
            self._outcomes.setdefault(test, "passed")
        if report.when == "teardown":
            self._path.write_text(json.dumps(self._outcomes, indent=1))
