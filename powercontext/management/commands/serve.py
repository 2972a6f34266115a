import signal
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from powercontext.environment import read_environment
from powercontext.services.supervisor import Address, running_children, supervise


class Command(BaseCommand):
    help = "Run the web app, the worker and the scheduler until Ctrl-C or SIGTERM."
    # This process only supervises; the checks would load every view into it.
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="port to listen on (default: %(default)s)")
        parser.add_argument("--demo", action="store_true", help="add a scope of sample Candidates to review")

    def handle(self, *, host: str, port: int, demo: bool, **options: Any) -> None:
        if not 1 <= port <= 65_535:
            raise CommandError("--port must be between 1 and 65535.")
        env = read_environment()
        address = Address(host, port)
        path = "/"
        if demo:
            from powercontext.demo import load_demo

            path = f"/scopes/{load_demo().pk}/inbox/"
        connection.close()
        connection.close_pool()  # type: ignore[attr-defined]

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), running_children(env, address) as children:
            origin = (env.public_url or f"http://{address.url_host}:{port}").rstrip("/")
            self.stdout.write(f"PowerContext Inbox is running at {origin}{path}")
            self.stdout.write("Sign in as admin. To set a new password: powercontext changepassword admin")
            self.stdout.write(f"Data is kept in {env.home}. Ctrl-C stops everything.")
            self.stdout.flush()
            supervise(env, children)
