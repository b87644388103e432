"""`make agent`, after its install: in Chromium with a real worker, and in a harness."""

import contextlib
import os
import re
import signal
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from pydantic_ai import ModelHTTPError

from celery_durable import executions, send_event
from celery_durable.testing import Harness
from examples.agent import script, shop, tasks
from tests.support.browser import chromium_page
from tests.support.nodes import ROOT
from tests.support.processes import Process

LONG = 60_000


@contextlib.contextmanager
def running(directory):
    env = {"PYTHONPATH": str(ROOT), "TMPDIR": str(directory), "AGENT_MODEL": ""}
    command = [sys.executable, "-m", "examples.agent", "--port=0"]
    process = Process(command, directory / "run.log", env=env)
    process.start()
    try:
        process.wait_for(lambda: "Ctrl-C" in process.logs(), "the chat to open")
        yield process
    finally:
        process.stop()


def printed(process, pattern):
    return re.findall(pattern, process.logs())[-1]


def kill_worker(process):
    """With the command that it has printed."""
    pid = int(printed(process, r"kill -9 -(\d+)"))
    assert psutil.Process(pid).ppid() == process.pid
    os.killpg(pid, signal.SIGKILL)
    process.wait_for(lambda: printed(process, r"kill -9 -(\d+)") != str(pid), "a new worker")


def test_a_chat_outlives_reloads_and_killed_workers(tmp_path):
    with (
        running(tmp_path) as example,
        chromium_page(viewport={"width": 900, "height": 760}) as page,
    ):
        url, data = printed(example, r"Chat +(\S+)"), Path(printed(example, r"Logs +(.+)"))
        problems, hosts = [], set()
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("response", lambda reply: reply.status < 400 or problems.append(reply.url))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        lines, send = page.locator("#log > :visible"), page.get_by_role("button", name="Send")
        approve = page.get_by_role("button", name="Approve")

        def see(name, locator):
            expect(locator).to_be_visible(timeout=LONG)
            page.screenshot(path=tmp_path / f"{name}.png")
            return locator

        page.goto(url)
        see("welcome", page.get_by_role("button", name="Please refund order 1017")).click()
        see("question", approve)
        before = lines.all_inner_texts()
        assert 'refund {"order_id":1017}' in before[-1]

        kill_worker(example)
        page.reload()
        expect(approve).to_be_visible(timeout=LONG)
        assert (lines.all_inner_texts(), (data / "refunds").exists()) == (before, False)
        with page.expect_request("**/answers") as answered:
            approve.click()

        expect(page.get_by_text("That is done.")).to_be_visible(timeout=LONG)
        kill_worker(example)
        expect(send).to_be_enabled(timeout=LONG)
        see("refunded", lines.last)
        answer = lines.all_inner_texts()[len(before) :]
        assert answer[0] == "Refunded $890 for order 1017."
        assert re.fullmatch(r"That is done\. [^.]+\. Is there [^.]+\?", answer[1])
        assert len(answer) == 2
        again = page.request.post(answered.value.url, data=answered.value.post_data_json)
        assert again.status == 409

        page.get_by_label("Message").fill("<b>refund</b> 1042")
        send.click()
        see("second", page.get_by_role("button", name="Deny")).click()
        see("denied", page.get_by_text("left the order as it is."))
        expect(send).to_be_enabled(timeout=LONG)
        whole = lines.all_inner_texts()
        assert "<b>refund</b> 1042" in whole
        page.reload()
        expect(lines).to_have_text(whole, use_inner_text=True, timeout=LONG)
        assert [path.read_text() for path in (data / "refunds").iterdir()] == ["1017"]

        page.goto(f"{url}?chat=00000000-0000-0000-0000-000000000000")
        see("unknown", page.get_by_text("This chat has ended."))
        assert (problems, hosts) == ([], {urlsplit(url).netloc})
        children = example.children()
    assert not data.exists()
    assert not psutil.wait_procs(children, timeout=30)[1]


@pytest.fixture
def refunds(monkeypatch):
    keys = set()
    monkeypatch.setattr(script, "SECONDS_PER_WORD", 0)
    monkeypatch.setattr(shop, "refund", lambda order_id, key: keys.add(key) or "Refunded.")
    return keys


def say(chat, text):
    send_event("chat.message", text, to=chat.id, app=tasks.app)


def approve(chat):
    token = next(s.result for s in executions.get(chat, app=tasks.app).steps if "token" in s.key)
    send_event("agent.answer", {"token": token, "answer": True}, app=tasks.app)


def test_the_chat_remembers_a_refund_after_which_the_model_has_failed(refunds, monkeypatch):
    def next_move(messages, scripted=script.next_move):
        seen.append(str(messages))
        if len(seen) == 3:
            raise ModelHTTPError(401, "scripted")
        return scripted(messages)

    seen = []
    monkeypatch.setattr(script, "next_move", next_move)
    with Harness(tasks.app) as durable:
        chat = tasks.chat.delay([])
        say(chat, "refund 1017")
        durable.drain()
        approve(chat)
        say(chat, "hello")
        durable.drain()
    assert len(seen) == 4
    assert "Refunded." in seen[-1]


def test_a_long_chat_starts_afresh_and_forgets_nothing(refunds, monkeypatch):
    monkeypatch.setattr(tasks, "MOST_KEYS", 3)
    with Harness(tasks.app) as durable:
        chat = tasks.chat.delay([])
        for text in ("where is 1042?", "hello", "refund it"):
            say(chat, text)
        durable.drain()
        assert len(executions.get(chat, app=tasks.app).steps) < 10
        approve(chat)
        durable.advance("8d")
        values = [item.value for item in executions.follow(chat.id, app=tasks.app)]
    told = [value for value in values if isinstance(value, dict)]
    assert [value["kind"] for value in told].count("done") == 3
    assert [value["calls"] for value in told if "calls" in value] == [
        [{"tool": "refund", "args": {"order_id": 1042}}]
    ]
    assert len(refunds) == 1
