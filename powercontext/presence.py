"""Workers keep a short-lived key in Redis, so that readiness need not wait for a reply from one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from celery import current_app
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

# Celery's heartbeat renews the key every two seconds.
SILENCE_SECONDS = 10
BROKER_ERRORS = (OperationalError, RedisError)


def announce_worker(**signal_arguments: object) -> None:
    with suppress(*BROKER_ERRORS), _redis() as redis:
        redis.set(_key(), "", ex=SILENCE_SECONDS)


def is_worker_present() -> bool:
    """Raises one of `BROKER_ERRORS` if Redis does not answer."""
    with _redis() as redis:
        return bool(redis.exists(_key()))


def _key() -> str:
    return f"{current_app.conf.task_default_queue}:worker"


@contextmanager
def _redis() -> Iterator[Redis]:
    with current_app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        yield broker.default_channel.client
