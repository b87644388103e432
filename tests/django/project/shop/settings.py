import json
import os

import pymysql

pymysql.install_as_MySQLdb()

SECRET_KEY = "for tests"
INSTALLED_APPS = ["celery_durable.django", "shop"]
ROOT_URLCONF = "shop.urls"
USE_TZ = True
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
CELERY_BROKER_URL = "memory://"
globals().update(json.loads(os.environ["TEST_DJANGO_SETTINGS"]))
