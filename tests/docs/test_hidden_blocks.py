"""A hidden block holds stand-ins and assertions. Set-up that a reader needs is on the page."""

import re

import pytest

from tests.docs.pages import PAGES, ROOT, blocks

_CONFIGURES = re.compile(
    r"\b(Celery|current_app|default_app|set_current|set_default|conf|config_from_\w+|add_defaults"
    r"|configure|setup|\w*settings|environ|putenv|chdir|setattr|patch|monkeypatch"
    r"|durable_(?!task\b)\w+|CELERY_\w+|task_always_eager|app(?=\s*=[^=])"
    r"|celery_durable\.(?!(?:executions|errors|signals|testing)\b)\w+)\b"
)
#: These change where work goes too, so they may be used only where the page teaches them.
_ONLY_IF_SHOWN = re.compile(r"\b(Harness|using|migrate)\(")


def hidden_help(text):
    shown = "".join(block.code for block in blocks(text) if not block.hidden)
    hidden = "".join(block.code for block in blocks(text) if block.hidden)
    unshown = set(_ONLY_IF_SHOWN.findall(hidden)) - set(_ONLY_IF_SHOWN.findall(shown))
    return sorted({*_CONFIGURES.findall(hidden), *unshown})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_hidden_block_configures_nothing(page):
    assert hidden_help(page.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    "code",
    [
        "app.set_default()",
        "def later(): refund.app.conf.update(options)",
        "other = Celery()",
        "os.environ[name] = url",
        "django.setup()",
        "refund.app = other",
        "from celery_durable.runtime import runtime",
        "Harness().__enter__()",
    ],
)
def test_set_up_is_refused_only_where_it_is_hidden(code):
    assert hidden_help(f"<!-- run\n{code}\n-->\n")
    assert not hidden_help(f"```python\n{code}\n```\n")
