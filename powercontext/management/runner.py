"""Runs a management command with everything it needs around it."""

import os
import signal
import sys

import django
from django.core.management import execute_from_command_line
from django.db import connection

from powercontext.cli import SERVER_COMMANDS
from powercontext.environment import read_environment
from powercontext.management.database import check_connection, prepare_database
from powercontext.services.embedded import embedded_services
from powercontext.services.errors import StartupError

NEEDS_NO_SERVICES = {"help", "version", "--version", "check", "collectstatic", "diffsettings", "findstatic"}


def run(argv: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "powercontext.settings")
    # Unwind on these as on Ctrl-C, so that whatever was started gets stopped.
    signal.signal(signal.SIGTERM, _exit_on_signal)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it on purpose
        signal.signal(signal.SIGHUP, _exit_on_signal)
    try:
        _run(argv)
    except (StartupError, PermissionError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _run(argv: list[str]) -> None:
    env = read_environment()
    name = argv[1] if len(argv) > 1 else "help"
    if name in NEEDS_NO_SERVICES or {"-h", "--help"} & set(argv):
        execute_from_command_line(argv)
        return
    with embedded_services(env):
        django.setup()
        check_connection()
        try:
            if name in SERVER_COMMANDS:
                prepare_database(env)
            execute_from_command_line(argv)
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]


def _exit_on_signal(number: int, frame: object) -> None:
    sys.exit(128 + number)
