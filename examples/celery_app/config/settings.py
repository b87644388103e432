"""An ordinary Django project. `run.py` supplies the environment variables that have no default."""

import os
from decimal import Decimal
from pathlib import Path

DATA = Path(os.environ["SHOP_DATA"])
SECRET_KEY = os.environ["SHOP_SECRET_KEY"]
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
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
        "OPTIONS": {"context_processors": ["django.contrib.auth.context_processors.auth"]},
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

SHOP_URL = os.environ["SHOP_URL"]
SHOP_WEBHOOK_SECRET = os.environ["SHOP_WEBHOOK_SECRET"]
SHOP_LARGE_ORDER = Decimal(500)
SHOP_PAY_WITHIN = os.environ.get("SHOP_PAY_WITHIN", "2 minutes")
SHOP_APPROVE_WITHIN = os.environ.get("SHOP_APPROVE_WITHIN", "10 minutes")
