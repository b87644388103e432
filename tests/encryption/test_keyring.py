"""The cipher, and the setting as people supply it."""

import base64
import contextlib
import json
import subprocess
import sys
import traceback

import pytest
from django.views.debug import SafeExceptionReporterFilter
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr
from sentry_sdk.serializer import serialize

from celery_durable import ConfigurationError
from celery_durable.core import keyring
from celery_durable.core.keyring import is_sealed, key_id_of, read_keyring
from celery_durable.errors import BrokenSealError, MissingKeyError
from celery_durable.runtime.runtime import runtime_of
from tests.support.rig import app_on

NEW, OLD = (base64.urlsafe_b64encode(bytes(range(n, n + 32))).decode() for n in (224, 1))
BOTH = read_keyring([NEW, OLD])


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_comes_back(text):
    sealed = BOTH.seal(text)
    assert sealed.isascii()
    assert is_sealed(sealed)
    assert not is_sealed(json.dumps(sealed))
    assert BOTH.open(sealed) == text
    assert BOTH.seal(text) != sealed


def test_what_was_sealed_earlier_still_opens():
    sealed = "~enc1:094829df:X5sOwd_kKKD6PV5QpsQF2BJA1gfjur2"
    sealed += "KBmkszDosOTM9AwJu0vk12UA2Uyj-zdSKSeog07_2SA=="
    assert BOTH.open(sealed) == '{"card":"4242"}'


def test_each_value_has_a_key_of_its_own(monkeypatch):
    keys, real = [], BOTH._cipher
    monkeypatch.setattr(BOTH, "_cipher", lambda key: keys.append(key) or real(key))
    BOTH.seal("x")
    BOTH.seal("x")
    assert len({*keys, base64.urlsafe_b64decode(NEW)}) == 3


def test_the_first_key_seals_and_any_opens():
    old = read_keyring(OLD).seal("1")
    assert (BOTH.open(old), BOTH.open("1")) == ("1", "1")


def test_plain_first_reads_ciphertext_and_writes_none():
    keys = read_keyring([" Plain", NEW])
    assert (keys.seal("1"), keys.open(BOTH.seal("1"))) == ("1", "1")


@pytest.mark.parametrize("setting", [None, OLD])
def test_a_missing_key_is_named(setting):
    sealed = BOTH.seal("1")
    with pytest.raises(MissingKeyError, match=f"{key_id_of(sealed)}.*durable_encryption_keys"):
        read_keyring(setting).open(sealed)


def test_any_change_is_noticed():
    sealed = BOTH.seal("12345")
    start = sealed.rindex(":") + 1
    changed = [
        sealed[:at] + ("B" if sealed[at] == "A" else "A") + sealed[at + 1 :]
        for at in range(start, len(sealed))
    ]
    cut = [sealed[:at] for at in range(len(keyring.PREFIX), len(sealed))]
    for text in (*changed, *cut, sealed.replace(*BOTH.key_ids)):
        with pytest.raises(BrokenSealError):
            BOTH.open(text)


@pytest.mark.parametrize(
    "setting",
    [
        f"{NEW},{OLD}",
        f" {NEW} , {OLD},\n",
        f"{NEW}\n{OLD}\n",
        f'["{NEW}", "{OLD}"]',
        (NEW.rstrip("="), f" {OLD}\n"),
        [NEW.encode(), SecretStr(OLD)],
        [NEW.replace("-", "+").replace("_", "/"), OLD, OLD],
    ],
    ids=range(7),
)
def test_keys_are_taken_as_people_supply_them(setting):
    assert read_keyring(setting).key_ids == BOTH.key_ids


def test_the_suggested_command_makes_a_key():
    code = keyring.MAKE_A_KEY.split('"')[1]
    assert read_keyring(subprocess.check_output([sys.executable, "-c", code])).seals


BAD = {
    "no entry": ([], "is empty"),
    "an empty variable": ("", "is empty"),
    "an unset variable": ([None], "is empty"),
    "an unset new key": ([None, OLD], "nothing as its entry 1"),
    "an unset new key, in a string": (f",{OLD}", "nothing as its entry 1"),
    "cut short": ([OLD, NEW[:-3]], "Entry 2 is not"),
    "hex": ("ab" * 32, "Entry 1 is not"),
    "raw bytes": (bytes(range(200, 232)), "Entry 1 is not"),
    "no order": ({NEW, OLD}, "must be a list"),
    "a switch": (True, "must be a list"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_setting_is_refused_and_no_key_is_in_the_report(name):
    report = failure_of(durable_encryption_keys=BAD[name][0])
    assert BAD[name][1] in report
    assert "durable_encryption_keys" in report
    assert NEW[:20] not in report
    assert OLD[:20] not in report


def test_no_key_is_in_the_report_of_another_error():
    report = failure_of(durable_encryption_keys=[NEW], durable_lease="soon")
    assert "durable_lease" in report
    assert NEW[:20] not in report


def test_the_extra_is_named_if_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography.exceptions", None)
    assert not read_keyring(None)
    report = failure_of(durable_encryption_keys=[NEW])
    assert "celery-durable[encryption]" in report
    assert NEW[:20] not in report


def failure_of(**settings):
    """With the variables of each of the library's frames, as Sentry reports them."""
    app = app_on("memory://", **settings)
    with contextlib.closing(app), pytest.raises(ConfigurationError) as raised:
        _ = runtime_of(app).store
    frames = [frame for frame, _ in traceback.walk_tb(raised.tb)][1:]
    return f"{raised.value} {[serialize(dict(frame.f_locals), is_vars=True) for frame in frames]}"


def test_no_key_is_in_a_repr_or_a_list_of_settings():
    with contextlib.closing(app_on("memory://", durable_encryption_keys=[NEW])) as app:
        shown = [runtime_of(app).store.policy, app.conf.humanize(), app.bugreport()]
    name = "CELERY_DURABLE_ENCRYPTION_KEYS"
    assert SafeExceptionReporterFilter.hidden_settings.search(name)
    assert NEW[:20] not in repr(shown)
