"""Run the shop on loopback, with data that lasts until Ctrl-C. `make example` calls this."""

import argparse
import os
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command

from celery_durable import UsageError
from examples.services import HOST, Services, free_port, is_listening

HERE = Path(__file__).resolve().parent
MANAGE = (sys.executable, str(HERE / "manage.py"))
CELERY = (sys.executable, "-m", "celery", "--app=config")
SETTINGS = (
    "SHOP_PAY_WITHIN",
    "SHOP_APPROVE_WITHIN",
    "SHOP_PROVIDER_TIMEOUT",
    "SHOP_WEBHOOK_SECRET",
)
PERMISSIONS = ("change_order", "view_dashboard", "act_on_dashboard")


def start_redis(services):
    port = free_port()
    services.start("redis", "redis-server", "--bind", HOST, "--port", str(port), "--save", "")
    services.wait_until(lambda: is_listening(port))
    return f"redis://{HOST}:{port}/0"


def check_redis(url):
    import redis

    try:
        redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5).ping()
    except (ValueError, redis.RedisError) as error:
        sys.exit(f"--redis needs the URL of a Redis that is running. {error}")
    return url


def set_up_database(password_file):
    sys.path.insert(0, str(HERE))
    try:
        django.setup()
    except (ImproperlyConfigured, UsageError) as error:
        sys.exit(str(error))
    from django.contrib.auth.models import Permission, User

    call_command("migrate", verbosity=0)
    password = secrets.token_hex(6)
    password_file.write_text(password + "\n")
    manager = User.objects.create_user("manager", password=password, is_staff=True)
    manager.user_permissions.set(Permission.objects.filter(codename__in=PERMISSIONS))


def serve(services, options):
    data, port = services.data, free_port(options.port)
    url = f"http://{HOST}:{port}"
    # Settings meant for another project must not point the example at its broker or store.
    for name in [name for name in os.environ if name.startswith(("CELERY_", "FLOWER_"))]:
        del os.environ[name]
    os.environ.update(
        DJANGO_SETTINGS_MODULE="config.settings",
        PYTHONPATH=os.pathsep.join([str(HERE), str(HERE.parents[1])]),  # and this clone
        TMPDIR=str(data),
        SHOP_DATA=str(data),
        SHOP_URL=url,
        SHOP_SECRET_KEY=secrets.token_urlsafe(50),
    )
    os.environ.setdefault("SHOP_WEBHOOK_SECRET", secrets.token_urlsafe(32))
    if options.redis:
        os.environ["SHOP_BROKER_URL"] = check_redis(options.redis)
    elif not options.no_redis and shutil.which("redis-server"):
        os.environ["SHOP_BROKER_URL"] = start_redis(services)
    if has_flower := "SHOP_BROKER_URL" in os.environ:
        flower_port = free_port(options.port and 5555)
        os.environ["SHOP_FLOWER_URL"] = f"http://{HOST}:{flower_port}"
    set_up_database(data / "password")

    services.start("web", *MANAGE, "runserver", f"{HOST}:{port}", "--noreload", "--insecure")
    services.start("worker", *CELERY, "worker", "-c2", "-E", "-linfo", "--without-mingle")
    flower = "not started, because it needs Redis"
    if has_flower:
        services.start("flower", *CELERY, "flower", f"--address={HOST}", f"--port={flower_port}")
        services.wait_until(lambda: is_listening(flower_port))
        flower = f"http://{HOST}:{flower_port}/tasks"
    services.wait_until(lambda: is_listening(port) and " ready." in services.log("worker"))

    print(
        f"\n  Shop       {url}/\n"
        f"  Approvals  {url}/approvals/\n"
        f"  Dashboard  {url}/durable/\n"
        f"  Flower     {flower}\n"
        f"  Logs       {data}\n\n"
        "  To pay, order something and press Pay: a stand-in provider calls the signed webhook.\n"
        "  To approve, order the espresso machine, pay, and log in as manager.\n"
        f"  For the password: cat {data / 'password'}\n"
        "  To see an order expire, leave it unpaid.\n"
        "  To make refunds fail, choose Provider as the manager.\n\n"
        "Ctrl-C stops everything and deletes the data.",
        flush=True,
    )
    services.wait_until(lambda: services.stopping)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="a free one is used if it is taken")
    broker = parser.add_mutually_exclusive_group()
    broker.add_argument("--redis", metavar="URL", help="use this Redis, not a private one")
    broker.add_argument("--no-redis", action="store_true", help="use SQLite as the broker")
    options = parser.parse_args()
    if not 0 <= options.port <= 65535:
        parser.error("--port must be from 0 to 65535")
    for name in os.environ:
        if name.startswith("SHOP_") and name not in SETTINGS:
            sys.exit(f"{name} is not a setting that you can give. Those are {', '.join(SETTINGS)}.")
    with tempfile.TemporaryDirectory(prefix="shop-") as data, Services(Path(data)) as services:
        serve(services, options)


if __name__ == "__main__":
    main()
