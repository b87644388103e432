"""A Django project whose settings do the dashboard no favours."""

import json
import os
import sys

from celery import Celery

SECRET_KEY = "for tests"
ALLOWED_HOSTS = os.environ["PROJECT_HOSTS"].split()
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "celery_durable.django",
]
MIDDLEWARE = [  # none for CSRF
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
]
TEMPLATES = []
USE_THOUSAND_SEPARATOR = True
LANGUAGE_CODE = "de"
ROOT_URLCONF = "tests.dashboard.project_urls"
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": os.environ["PROJECT_DATABASE"],
        "ATOMIC_REQUESTS": True,
    }
}
CELERY_BROKER_URL = "memory://"
CELERY_DURABLE_FLOWER_URL = "/flower/"

app = Celery("project")
app.config_from_object("django.conf:settings", namespace="CELERY")

USERS = {
    "customer": (False, ["view_dashboard", "act_on_dashboard"]),
    "staff": (True, []),
    "blind": (True, ["act_on_dashboard"]),
    "viewer": (True, ["view_dashboard"]),
    "operator": (True, ["view_dashboard", "act_on_dashboard"]),
}


def main():
    import django

    django.setup()
    from django.contrib.auth.models import Permission, User
    from django.core.management import call_command
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application
    from django.test import Client

    call_command("migrate", verbosity=0)
    sessions = {}
    for name, (is_staff, codenames) in USERS.items():
        user = User.objects.create(username=name, is_staff=is_staff)
        user.user_permissions.set(Permission.objects.get(codename=each) for each in codenames)
        client = Client()
        client.force_login(user)
        sessions[name] = client.cookies["sessionid"].value

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(get_wsgi_application())
    sys.stdout.write(f"READY {json.dumps([server.server_port, sessions])}\n")
    sys.stdout.flush()
    server.serve_forever()
