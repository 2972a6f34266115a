import pytest
from django.core.management import call_command

from dream import broker
from tests.dream.faults.cluster import Cluster, SharedModel


@pytest.fixture(scope="package")
def lasting_cluster(django_db_setup, django_db_blocker, tmp_path_factory):
    """Workers are slow to start, so they outlive a test, and so do its rows: a flush would race with them."""
    with django_db_blocker.unblock():
        try:
            with SharedModel() as model, Cluster(tmp_path_factory.mktemp("faults"), model) as cluster:
                yield cluster
        finally:
            call_command("flush", interactive=False)


@pytest.fixture
def db(lasting_cluster):
    """Replaces pytest-django's, whose transaction would hide every row from the workers."""


@pytest.fixture
def cluster(db, lasting_cluster, settings, monkeypatch):
    settings.GENERATION_MODEL = lasting_cluster.model.environment["POWERCONTEXT_MODEL"]
    settings.INCUBATION_QUIET_SECONDS = 0
    monkeypatch.setattr(broker, "current_app", lasting_cluster.app)
    lasting_cluster.redis.start()
    if not lasting_cluster.workers:
        lasting_cluster.start_worker()
    yield lasting_cluster
    for script in lasting_cluster.model.scripts.values():
        for hang in script.hanging:
            hang.release.set()
