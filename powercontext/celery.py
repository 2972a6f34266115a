import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "powercontext.settings")

app = Celery("powercontext")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Celery's current app is per thread; this makes `shared_task` find ours from request threads too.
app.set_default()
