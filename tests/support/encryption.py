"""Keys for tests, and stores that use them."""

import base64

from celery_durable.backends.db.database import Database
from celery_durable.core.keyring import read_keyring

OLD, NEW = (base64.urlsafe_b64encode(bytes([number]) * 32).decode() for number in (1, 2))


def id_of(key):
    return read_keyring(key).current_id


def encrypt_every_store(monkeypatch):
    """Below the settings, so that it also reaches the stores that tests make themselves."""
    keyring = read_keyring(OLD)
    monkeypatch.setattr(
        Database, "keyring", property(lambda db: db.policy.encryption_keys or keyring)
    )
