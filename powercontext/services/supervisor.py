"""Runs the web server and the Celery worker as children, and keeps them running."""

import errno
import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import NoReturn

from powercontext.environment import Environment
from powercontext.services.child import Child
from powercontext.services.embedded import start_missing_services
from powercontext.services.errors import StartupError

logger = logging.getLogger(__name__)

# A request that waits for a generation job occupies a thread, so there are far more threads than cores.
WEB_THREADS = 128
START_SECONDS = 120
STOP_SECONDS = 5


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def url_host(self) -> str:
        if self.is_wildcard:
            return "[::1]" if ":" in self.host else "127.0.0.1"
        return f"[{self.host}]" if ":" in self.host else self.host

    def claimable_ip(self) -> str:
        """The IP address to bind, checked here because granian would silently share a busy port."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            with socket.create_server((self.host, self.port), family=family) as probe:
                return str(probe.getsockname()[0])
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise StartupError(
                    f"Port {self.port} is in use on {self.host}. "
                    "Stop what is using it, or choose another with --port."
                ) from error
            raise StartupError(
                f"Cannot listen on {self.host}:{self.port}: {error.strerror}. Check --host and --port."
            ) from error

    def liveness_status(self) -> int | None:
        connection = HTTPConnection(f"{self.url_host}:{self.port}", timeout=5)
        try:
            connection.request("GET", "/health/live")
            return connection.getresponse().status
        except (OSError, HTTPException):
            return None
        finally:
            connection.close()


@contextmanager
def running_children(env: Environment, address: Address) -> Iterator[list[Child]]:
    """Enter once the web server answers. Leaving stops both children."""
    web = ["granian", "powercontext.wsgi:application", "--interface=wsgi", "--no-ws", "--log-level=error"]
    web += [f"--host={address.claimable_ip()}", f"--port={address.port}", f"--blocking-threads={WEB_THREADS}"]
    worker = ["celery", "--app=powercontext.celery", "--quiet", "worker"]
    worker += [f"--hostname={address.port}@%h", "--without-mingle", "--without-gossip"]
    worker += ["--beat", "--scheduler=celery.beat:Scheduler"]  # In memory: no file for a crash to corrupt.
    environ = os.environ | {
        "POWERCONTEXT_ALLOWED_HOSTS": _allowed_hosts(env, address),
        "CELERY_SKIP_CHECKS": "true",  # They would load every view into the worker.
    }
    children = [Child("web server", web, environ), Child("worker", worker, environ)]
    try:
        _wait_until_answering(address, children)
        yield children
    finally:
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            with suppress(KeyboardInterrupt):  # A second Ctrl-C only cuts the wait short.
                child.finish(grace_seconds=deadline - time.monotonic())


def supervise(env: Environment, children: list[Child]) -> NoReturn:
    while True:
        time.sleep(1)
        start_missing_services(env)
        for child in children:
            if not child.is_running():
                logger.warning(
                    "The %s exited with %s; starting it again.", child.name, child.process.returncode
                )
                child.finish()
                child.start()


def _allowed_hosts(env: Environment, address: Address) -> str:
    if address.is_wildcard and not (env.allowed_hosts or env.public_url):
        return "*"  # Listening everywhere was asked for, and the names that lead here are unknown.
    return f"{env.allowed_hosts},{address.url_host}"


def _wait_until_answering(address: Address, children: list[Child]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while (status := address.liveness_status()) is None:
        for child in children:
            if not child.is_running():
                raise StartupError(f"The {child.name} stopped while starting. Its error is above.")
        if time.monotonic() > deadline:
            raise StartupError(f"The web server did not answer within {START_SECONDS} seconds.")
        time.sleep(0.1)
    if status != 200:
        raise StartupError(f"The web server answered its health check with {status}. Its error is above.")
