"""The public surface as one-line facts. An addition makes new facts, and falsifies none."""

import contextlib
import dataclasses
import dis
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
from celery.utils.dispatch import Signal
from click.testing import CliRunner

import celery_durable
import pytest_celery_durable
from celery_durable import (
    aio,
    executions,
    insight,
    migrations,
    pydantic_ai,
    send_event,
    signals,
    testing,
)
from celery_durable.cli import durable
from celery_durable.core.policy import Policy
from celery_durable.core.states import EventStatus, Kind, Status, StepStatus
from celery_durable.core.values.boundary import ErrorInfo
from celery_durable.pydantic_ai.waits import ANSWER
from celery_durable.runtime import settings
from celery_durable.runtime.transport import messages
from tests.release.dumps import FROZEN
from tests.release.workload import Shop
from tests.release.workload_0002 import Mall
from tests.support.encryption import OLD

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"
_OPTIONS = (
    *(celery_durable.Limit, celery_durable.Unique, celery_durable.Debounce, celery_durable.Batch),
    pydantic_ai.CeleryDurability,
)
#: What only the dashboard's own forms post to is not pinned.
_FORMS = re.compile(r"route /(apply|bulk|delete|erase|pass-on)")
#: In JSON, these hold a user's own data.
_USERS = ("args", "kwargs", "result", "payload", "progress", "filter", "labels", "value", "skipped")
#: A table's first column, or a sentence that lists kinds.
_LISTED = re.compile(r"(?m)^(\| `[^|]*|The kinds .*)")
_LIMIT_LABEL = 'limit=".*"'
_PRINT_ROUTES = """
import django, django.conf
django.conf.settings.configure(
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "celery_durable.django"]
)
django.setup()
from celery_durable.dashboard import urls
for route in urls.urlpatterns:
    if route.name:
        print(f"route /{route.pattern} is {urls.app_name}:{route.name}")
from celery_durable.django.models import Dashboard
for name, _ in Dashboard._meta.permissions:
    print(f"permission {Dashboard._meta.app_label}.{name}")
"""


def pinned():
    """Each release's snapshot has what it added."""
    return {fact for path in FROZEN.rglob("surface.txt") for fact in path.read_text().splitlines()}


def pin(revision):
    path = FROZEN / revision / "surface.txt"
    path.parent.mkdir(exist_ok=True)
    kept = path.read_text().splitlines() if path.exists() else []
    added = (fact for fact in facts(is_documented) - pinned() if not _FORMS.match(fact))
    path.write_text("".join(f"{fact}\n" for fact in sorted({*kept, *added})))


def broken():
    """A command that requires nothing now still takes what it once required."""
    offered = facts()
    eased = {fact: re.sub(r"^(command \S+ requires) .*", r"\1 nothing", fact) for fact in pinned()}
    return {fact for fact in eased if offered.isdisjoint((fact, eased[fact]))}


def is_documented(member):
    reference = REFERENCE.read_text(encoding="utf-8")
    return any(each in reference for each in (f"`{member}`", f"`{member}(", f"`.{member}"))


def facts(is_public=lambda member: True):
    """`is_public` chooses among the members of classes."""
    parts = (_settings, _commands, _routes, _output, _more_output, _fixtures, _finding_kinds)
    return {*_names(is_public), *(fact for part in parts for fact in part())}


def signature_facts(name, function):
    parameters = inspect.signature(function).parameters.values()
    parameters = [each for each in parameters if each.name != "self" and each.name[0] != "_"]
    required = []
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name}() takes {'*' if each.kind == each.VAR_POSITIONAL else '**'}"
            continue
        if each.kind != each.KEYWORD_ONLY:
            yield f"{name}() takes {each.name} at {position}"
        if each.kind != each.POSITIONAL_ONLY:
            yield f"{name}() takes {each.name}="
        if each.default is each.empty:
            required.append(each.name)
        else:
            yield f"{name}() defaults {each.name} to {each.default!r}"
    yield f"{name}() requires {', '.join(required) or 'nothing'}"


def shape_facts(name, value):
    """Every path in a JSON value, with its type. A null has none, since it may stand for any."""
    yield name
    if isinstance(value, dict):
        for key, item in value.items():
            yield from shape_facts(f"{name}.{key}", None if key in _USERS else item)
    elif isinstance(value, list):
        for item in value:
            yield from shape_facts(f"{name}[]", item)
    elif value is not None:
        yield f"{name} is {'number' if type(value) in (int, float) else type(value).__name__}"


def _names(is_public):
    for module in (celery_durable, aio, executions, migrations, pydantic_ai, signals, testing):
        for name in module.__all__:
            yield from _describe(f"{module.__name__}.{name}", getattr(module, name), is_public)
    yield from signature_facts("celery_durable.send_event.delay", send_event.delay)
    yield from _describe("Execution.error", ErrorInfo, is_public)
    yield f"event {ANSWER.name}"
    for words in (Status, StepStatus, Kind, EventStatus):
        yield from (f"word {word} is a {words.__name__}" for word in words)


def _describe(name, thing, is_public):
    yield name
    if isinstance(thing, Signal):
        yield from (f"{name} sends {argument}" for argument in thing.providing_args)
    elif inspect.isclass(thing):
        yield from _class(name, thing, is_public)
    elif callable(thing):
        yield from signature_facts(name, thing)


def _class(name, cls, is_public):
    if issubclass(cls, BaseException):
        bases = [base.__name__ for base in cls.__mro__[1:-1] if base.__name__[0] != "_"]
        yield from (f"{name} is a {base}" for base in bases)
    if cls in (celery_durable.RetryPolicy, testing.Harness, *_OPTIONS):
        yield from signature_facts(name, cls)
    if cls in _OPTIONS:  # They are only made and handed over, so their attributes are private.
        yield from signature_facts(f"{name}.of", cls.of) if cls is celery_durable.Limit else ()
        return
    for base in cls.__mro__:
        if base.__module__.startswith("celery_durable"):
            annotated = inspect.get_annotations(base)
            is_record = issubclass(cls, (dict, tuple)) or dataclasses.is_dataclass(cls)
            for member in {*vars(base), *annotated, *_set_by_init(base)}:
                if member[0] != "_" and (is_public(member) or (is_record and member in annotated)):
                    yield f"{name}.{member}"
                    if inspect.isfunction(method := getattr(cls, member, None)):
                        yield from signature_facts(f"{name}.{member}", method)


def _set_by_init(cls):
    init = vars(cls).get("__init__")
    instructions = dis.get_instructions(init) if inspect.isfunction(init) else ()
    return {each.argval for each in instructions if each.opname == "STORE_ATTR"}


def _settings():
    yield from (f"setting {name}" for name in (*settings.NAMES, settings.URL_VARIABLE))
    yield f"setting durable_database_url defaults to the file {settings.DEFAULT_FILE}"
    for name, value in dataclasses.asdict(Policy()).items():
        default = value or None if name == "encryption_keys" else value
        yield f"setting durable_{name} defaults to {default!r}"


def _fixtures():
    source = inspect.getsource(pytest_celery_durable)
    return (f"fixture {name}" for name in re.findall(r"@pytest.fixture\ndef (\w+)", source))


def _finding_kinds():
    """Those that the manual lists, and that the code still has."""
    folder = Path(insight.__file__).parent
    source = "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.py"))
    for page in ("stuck.md", "changing-code.md"):
        for listed in _LISTED.findall(REFERENCE.with_name(page).read_text(encoding="utf-8")):
            kinds = set(re.findall(r"`(\w+)`", listed)) - {"kind"}
            yield from (f"finding {kind}" for kind in kinds if f'"{kind}"' in source)


def _commands():
    for name in (*durable.commands, "retry-many", "cancel-many"):
        command = durable.get_command(click.Context(durable), name)
        if name != command.name:
            yield f"command {name} is {command.name}"
            continue
        required = [each.opts[0] for each in command.params if each.required]
        yield f"command {name} requires {', '.join(required) or 'nothing'}"
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        yield from (f"command {name} takes {one.name} at {i}" for i, one in enumerate(arguments))
        for option in command.params:
            if isinstance(option, click.Option):
                for flag in (*option.opts, *option.secondary_opts):
                    yield f"command {name} {flag}{'' if option.is_flag else ' VALUE'}"
                    for choice in getattr(option.type, "choices", ()):
                        yield f"command {name} {flag} takes {choice}"
                    if type(option.default) in (str, int):
                        yield f"command {name} {flag} defaults to {option.default}"


def _routes():
    """In another process, since Django can be set up only once."""
    return subprocess.check_output([sys.executable, "-c", _PRINT_ROUTES], text=True).splitlines()


def _output():
    with contextlib.closing(Shop("memory://", is_writing=True)) as shop:
        yield from (f"task {name}" for name in shop.app.tasks if name.startswith("celery_durable."))
        for scenario in ("child", "failed", "filtered", "stream"):
            shop.start(scenario)
        yield from _message("start", shop.queue[0])
        shop.drain()
        shop.start("plain-child")
        shop.deliver(shop.queue.popleft())
        yield from _message("plain child", shop.queue[0])
        shop.drain()
        send_event.delay("item", 1)
        yield from _message("event", shop.queue[0])
        shop.drain()
        yield from _printed(
            shop.app,
            *(f"show {name}" for name in ("child", "failed", "filtered", "stream")),
            *("list", "events", "stats", "explain filtered", "send other"),
            *("prune --dry-run", "check --timeout 10ms"),
        )


def _more_output():
    settings = {"durable_encryption_keys": [OLD], "worker_enable_remote_control": False}
    with contextlib.closing(Mall("memory://", is_writing=True, **settings)) as mall:
        mall.park_each()
        mall.start("completed")
        mall.start("failed")
        send_event("erased", event_id="1")
        mall.drain()
        # As a deploy would, so that `verify` has a finding.
        mall.begin = lambda ctx: ctx.step("renamed", int)
        yield from _printed(
            mall.app,
            *("limits", "stats", "show lock-2", "follow speaker --timeout 0", "verify", "rekey"),
            *("retry failed", "cancel held", "delete completed --yes", "delete-event erased 1 -y"),
        )


def _printed(app, *commands):
    def run(*args):
        obj = SimpleNamespace(app=app)
        return CliRunner().invoke(durable, args, obj=obj, catch_exceptions=False).stdout

    for args in map(str.split, commands):
        text = run(*args, "--json")
        # Before click 8.2, what is said to stderr comes first.
        document, _ = json.JSONDecoder().raw_decode(text, re.search("(?m)^[{[]", text).start())
        yield from shape_facts(f"json {args[0]}", document)
    for line in run("stats", "--prometheus").splitlines():
        if not line.startswith("# HELP"):
            fact = line[7:] if line.startswith("# TYPE") else line.rsplit(" ", 1)[0]
            yield f"metric {re.sub(_LIMIT_LABEL, 'limit', fact)}"


def _message(name, message):
    headers, (args, kwargs, _) = message.headers, message.decode()
    yield f"message {name} goes to {headers['task']} with {len(args)} args"
    yield from shape_facts(f"message {name} kwargs", kwargs)
    yield from shape_facts(f"message {name} header {messages.HEADER}", headers[messages.HEADER])
