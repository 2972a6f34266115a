import os

from django.core.wsgi import get_wsgi_application

from artifacts.recall.rarity import load_word_lists

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "powercontext.settings")

application = get_wsgi_application()
load_word_lists()
