"""An ordinary Django project. `run.py` supplies the environment variables that have no default."""

import os
from decimal import Decimal
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from celery_durable import parse_duration


def text(name):
    if not (value := os.environ.get(name, "")).strip():
        raise ImproperlyConfigured(f"{name} is empty or not set. Give it a value.")
    return value


def duration(name, default):
    """Checked now: in a task, a bad one would fail each order that came to it."""
    value = os.environ.get(name, default).strip()
    if not parse_duration(value, name):
        raise ImproperlyConfigured(f"{name} is zero. Give a duration such as '10 minutes'.")
    return f"{value} seconds" if value[-1].isdigit() else value


DATA = Path(text("SHOP_DATA"))
SECRET_KEY = text("SHOP_SECRET_KEY")
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "celery_durable.django",  # the whole set-up: the store is the default database
    "shop",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA / "shop.sqlite3",
        # Otherwise a view that reads and then writes fails if a worker wrote in between.
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20},
    }
}
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
ROOT_URLCONF = "config.urls"
STATIC_URL = "static/"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "approvals"
LOGOUT_REDIRECT_URL = "catalogue"

CELERY_BROKER_URL = os.environ.get("SHOP_BROKER_URL", f"sqla+sqlite:///{DATA}/broker.sqlite3")
CELERY_DURABLE_FLOWER_URL = os.environ.get("SHOP_FLOWER_URL")
CELERY_TASK_SEND_SENT_EVENT = True  # so that Flower knows of an order before a worker does

SHOP_URL = text("SHOP_URL")
SHOP_WEBHOOK_SECRET = text("SHOP_WEBHOOK_SECRET")
SHOP_LARGE_ORDER = Decimal(500)
SHOP_PAY_WITHIN = duration("SHOP_PAY_WITHIN", "2 minutes")
SHOP_APPROVE_WITHIN = duration("SHOP_APPROVE_WITHIN", "10 minutes")
SHOP_PROVIDER_TIMEOUT = duration("SHOP_PROVIDER_TIMEOUT", "3 seconds")
