"""The keys of `durable_encryption_keys`, and the one cipher that uses them.

Sealed text is `~enc1:<key id>:<Base64 of salt, nonce, ciphertext and tag>`. The cipher is
AES-256-GCM, which must never see one nonce twice under one key. Random nonces promise that for
only 2**32 values, so each value gets a key of its own, derived from a random salt.

Error trackers report the local variables of every frame, so no frame that can raise holds a key.
"""

from __future__ import annotations

import base64
import hmac
import os
import re
from collections.abc import Sequence
from typing import Any

from celery_durable.errors import BrokenSealError, ConfigurationError, MissingKeyError

SETTING = "durable_encryption_keys"
#: As the first entry of the setting: read what the other keys sealed, but write plain text.
PLAIN = "plain"
#: No JSON text begins like this.
PREFIX = "~enc1:"
HEADER_SIZE = len(PREFIX) + 9
MAKE_A_KEY = 'python -c "import secrets; print(secrets.token_urlsafe(32))"'

_HEADER = re.compile(re.escape(PREFIX) + "([0-9a-f]{8}):")
_KEY = re.compile("[A-Za-z0-9_+/-]{43}=?")
_SALT_BYTES = _NONCE_BYTES = 12


def key_id_of(text: object) -> str | None:
    """The id of the key that sealed this, or None if it is not sealed."""
    header = _HEADER.match(text) if isinstance(text, str) else None
    return header[1] if header else None


def is_sealed(text: object) -> bool:
    return key_id_of(text) is not None


class _Key:
    def __init__(self, encoded: str) -> None:
        self._mac = hmac.new(base64.urlsafe_b64decode(encoded + "=="), digestmod="sha256")
        self.id = self.derive(b"id").hex()[:8]

    def derive(self, purpose: bytes) -> bytes:
        mac = self._mac.copy()
        mac.update(b"celery-durable 1 " + purpose)
        return mac.digest()


class Keyring:
    """Seals under the first key, and opens with any. With no keys, text stays as it is."""

    def __init__(self, entries: Sequence[_Key | None] = ()) -> None:
        """Use `read_keyring`. None stands for `PLAIN`."""
        self._keys = {key.id: key for key in entries if key}
        #: The id of the key that seals, or None if text is written plain.
        self.current_id = entries[0].id if entries and entries[0] else None
        if self._keys:
            self._cipher, self._invalid_tag = _import_cipher()

    def __repr__(self) -> str:
        return f"<Keyring: writes {self.current_id or PLAIN}, reads {list(self._keys)}>"

    def __bool__(self) -> bool:
        """Whether there is any key, if only to read with."""
        return bool(self._keys)

    @property
    def seals(self) -> bool:
        return self.current_id is not None

    @property
    def key_ids(self) -> tuple[str, ...]:
        return tuple(self._keys)

    def seal(self, text: str) -> str:
        if self.current_id is None:
            return text
        header = f"{PREFIX}{self.current_id}:"
        salt, nonce = os.urandom(_SALT_BYTES), os.urandom(_NONCE_BYTES)
        sealed = self._cipher_for(self.current_id, salt).encrypt(
            nonce, text.encode("utf-8", "surrogatepass"), header.encode()
        )
        return header + base64.urlsafe_b64encode(salt + nonce + sealed).decode()

    def open(self, text: str) -> str:
        """Plain text passes through. Raises `MissingKeyError` or `BrokenSealError`."""
        if (key_id := key_id_of(text)) is None:
            if text.startswith(PREFIX):
                raise _broken(None)
            return text
        self.require(key_id)
        header, start = f"{PREFIX}{key_id}:", _SALT_BYTES + _NONCE_BYTES
        try:
            raw = base64.urlsafe_b64decode(text[len(header) :])
            plain: bytes = self._cipher_for(key_id, raw[:_SALT_BYTES]).decrypt(
                raw[_SALT_BYTES:start], raw[start:], header.encode()
            )
        except (ValueError, self._invalid_tag):
            raise _broken(key_id) from None
        return plain.decode("utf-8", "surrogatepass")

    def require(self, key_id: str) -> None:
        if key_id not in self._keys:
            has = f"has only {', '.join(self._keys)}" if self._keys else "is not set"
            raise MissingKeyError(
                f"A value is encrypted with the key whose id is {key_id}, but {SETTING} {has} in "
                "this process. Add that key to the setting, and restart. Nothing is lost.",
                setting=SETTING,
                key_id=key_id,
            )

    def _cipher_for(self, key_id: str, salt: bytes) -> Any:
        return self._cipher(self._keys[key_id].derive(b"value " + salt))


def _broken(key_id: str | None) -> BrokenSealError:
    return BrokenSealError(
        f"A value that was encrypted{f' with the key {key_id}' if key_id else ''} has been changed "
        "or cut short since. Restore it from a backup.",
        key_id=key_id,
    )


def _import_cipher() -> tuple[Any, type[Exception]]:
    try:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    except ImportError:
        raise ConfigurationError(
            f"{SETTING} needs the package cryptography: pip install 'celery-durable[encryption]'.",
            setting=SETTING,
        ) from None
    return AESGCM, InvalidTag


def read_keyring(setting: object) -> Keyring:
    """From a list of keys, or one string of them with commas between. None means no keys."""
    entries = [] if setting is None else _parse(setting)
    del setting
    if isinstance(entries, str):
        raise ConfigurationError(f"{SETTING} {entries}", setting=SETTING)
    return Keyring(entries)


def _parse(setting: object) -> list[_Key | None] | str:
    """The entries, or what is wrong with them."""
    items = setting if isinstance(setting, (list, tuple)) else [setting]
    words = [word for item in items for word in _words(item)]
    if not words or words == [""]:
        return (
            "is empty. Is an environment variable unset? Give it a key, or set it to None for no "
            f"encryption. To make a key: {MAKE_A_KEY}"
        )
    for number, word in enumerate(words, 1):
        if word == "":
            return (
                f"has nothing as its entry {number}. Is an environment variable unset? Each entry "
                f"is a key, or the word '{PLAIN}' to write without encryption."
            )
        if word is None or not (word.lower() == PLAIN or _KEY.fullmatch(word)):
            return (
                "must be a list of keys, newest first, each 32 bytes in URL-safe Base64. "
                f"Entry {number} is not such a key. To make one: {MAKE_A_KEY}"
            )
    return [_Key(word) if word and word.lower() != PLAIN else None for word in words]


def _words(item: object) -> Sequence[str | None]:
    """The keys in one item. None stands for what is not even text."""
    if hasattr(item, "get_secret_value"):  # pydantic's SecretStr and SecretBytes.
        item = item.get_secret_value()
    if isinstance(item, bytes):
        item = item.decode("ascii", "replace")
    if not isinstance(item, str):
        return ["" if item is None else None]
    # Brackets and quotes get into environment variables that were written like Python.
    parts = re.split(r"\s*,\s*|\s+", item.strip().strip("[]").strip().removesuffix(",").strip())
    return [part.strip("'\"") for part in parts]
