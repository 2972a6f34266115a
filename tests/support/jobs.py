"""Running jobs inside the test's process, for tests that are not about Celery itself."""

import threading
import time

import pytest
from django.db import connection

from dream import broker, gateway, runner
from dream.actions import jobs


def in_thread(function, *args, **kwargs):
    """Start `function` on a database connection of its own."""

    def work():
        try:
            function(*args, **kwargs)
        finally:
            connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    return thread


def eventually(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held"
        time.sleep(0.02)
    return result


def run(job):
    """Make one attempt at a job, here and now."""
    runner.run(job.pk)
    job.refresh_from_db()
    return job


@pytest.fixture
def worker(transactional_db, model, monkeypatch):
    """Each wake-up runs its job in a thread, as a worker would."""
    gateway.warm_up()
    threads = []

    def work(job_id, delay):
        time.sleep(delay or 0)
        runner.run(job_id)

    monkeypatch.setattr(jobs, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(
        broker, "wake", lambda job_id, delay=None: threads.append(in_thread(work, job_id, delay))
    )
    yield
    for hang in model.hanging:
        hang.release.set()
    for thread in threads:
        thread.join()
