from typing import Literal

import psycopg
from django.http import HttpRequest
from kombu.exceptions import OperationalError as BrokerError
from ninja import Router, Schema, Status

from powercontext.celery import app
from powercontext.management.database import connect_directly

State = Literal["ready", "unavailable"]

router = Router(auth=None, tags=["health"])


class Liveness(Schema):
    status: Literal["ok"]


class Readiness(Schema):
    status: Literal["ready", "degraded", "not_ready"]
    checks: dict[str, State]


@router.get("/health/live")
def live(request: HttpRequest) -> Liveness:
    return Liveness(status="ok")


@router.get("/health/ready", response={200: Readiness, 503: Readiness})
def ready(request: HttpRequest) -> Status[Readiness]:
    """Without the broker only generation waits, so that is `degraded` and still 200."""
    database, broker = _database_state(), _broker_state()
    checks = {"database": database, "broker": broker}
    if database != "ready":
        return Status(503, Readiness(status="not_ready", checks=checks))
    return Status(200, Readiness(status="ready" if broker == "ready" else "degraded", checks=checks))


def _database_state() -> State:
    try:
        connect_directly().close()
    except psycopg.OperationalError:
        return "unavailable"
    return "ready"


def _broker_state() -> State:
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except BrokerError:
        return "unavailable"
    return "ready"
