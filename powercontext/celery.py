import os
import warnings

from celery import Celery
from celery.exceptions import SecurityWarning

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "powercontext.settings")

app = Celery("powercontext")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Celery's current app is per thread; this makes `shared_task` find ours from request threads too.
app.set_default()

# The danger of a root worker is pickled messages; only JSON is accepted here.
warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)
