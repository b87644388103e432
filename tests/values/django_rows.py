"""Django's rows. It can be set up only once, so they are seen in a process of their own."""

import json
import sys

import django
from django import forms
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import connection, models
from django.http import QueryDict
from django.utils import timezone
from django.utils.html import conditional_escape
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy

from tests.values.table import Row, in_memory, see, throw


class Size(models.TextChoices):
    SMALL = "s", "Small"


def model(name):
    return apps.get_model("auth", name)


def groups():
    return model("Group").objects


def form_errors():
    return type("Form", (forms.Form,), {"email": forms.EmailField()})({"email": "x"}).errors


def codes(error):
    return {name: [each.code for each in errors] for name, errors in error.error_dict.items()}


ROWS = {
    "values": Row(lambda: list(groups().values())),
    "named values": Row(
        lambda: list(groups().values_list(named=True)), lambda rows: rows[0].name, "result[0]"
    ),
    "choice": Row(lambda: Size.SMALL, lambda size: size.label),
    "safe text": Row(lambda: mark_safe("<b>"), conditional_escape),
    "local time": Row(timezone.localtime, lambda now: now.tzinfo),
    "lazy text": Row(lambda: gettext_lazy("Yes"), str, "result"),
    "query": Row(lambda: QueryDict("a=1"), lambda query: query["a"], "result"),
    "form's errors": Row(lambda: form_errors()["email"], list, "result"),
    "model": Row(lambda: {"group": groups().get()}, refused=("result['group']", "primary key")),
    "queryset": Row(lambda: groups().values(), refused=("result", "primary key")),
    "DoesNotExist": Row(
        lambda: groups().get(name="nobody"),
        lambda e: [isinstance(e, model(name).DoesNotExist) for name in ("Group", "User")],
    ),
    "missing relation": Row(
        lambda: model("Permission")().content_type,
        lambda e: [isinstance(e, each) for each in (ObjectDoesNotExist, AttributeError)],
    ),
    "IntegrityError": Row(lambda: groups().create(name="staff"), lambda e: (e, e.__cause__)),
    "ValidationError": Row(
        lambda: throw(ValidationError("%(n)s is odd", code="odd", params={"n": 3})),
        lambda e: (e.messages, e.code, e.error_list[0] is e),
    ),
    "full_clean": Row(lambda: model("User")().full_clean(), lambda e: (e.message_dict, codes(e))),
    "message in the plural": Row(
        lambda: forms.CharField(max_length=2).clean("abc"), lambda e: e.messages
    ),
}

if __name__ == "__main__":
    settings.configure(
        INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        TIME_ZONE="Europe/Berlin",
        USE_TZ=True,
    )
    django.setup()
    with connection.schema_editor() as editor:
        editor.create_model(model("Group"))
    groups().create(name="staff")
    seen = {}
    with in_memory() as rig:
        for name, row in ROWS.items():
            try:
                seen[name] = see(rig, row)
            except Exception as error:
                seen[name] = str(error)
    json.dump(seen, sys.stdout)
