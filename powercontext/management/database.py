"""Brings the database to the state that the server's commands expect."""

import sys

import psycopg
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from powercontext.environment import Environment
from powercontext.services.errors import StartupError

PREPARATION_LOCK = 0x70_63_69_6E  # Any number that nothing else uses as an advisory lock.


def connect_directly() -> psycopg.Connection:
    """Bypass the pool, which waits out its timeout and hides the cause when PostgreSQL is away."""
    return psycopg.connect(**{"connect_timeout": 3, **connection.get_connection_params()}, autocommit=True)


def check_connection() -> None:
    try:
        connect_directly().close()
    except psycopg.OperationalError as error:
        raise StartupError(
            f"Cannot connect to PostgreSQL: {error}\n"
            "Correct DATABASE_URL, or unset it to use the embedded database."
        ) from error


def prepare_database(env: Environment) -> None:
    """Migrate, and create the admin on first start. Commands that start together take turns."""
    from powercontext.first_start import ensure_first_start

    with connect_directly() as lock:
        lock.execute("SELECT pg_advisory_lock(%s)", [PREPARATION_LOCK])
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            print("Migrating the database…", file=sys.stderr)
            call_command("migrate", verbosity=0, skip_checks=True)
        generated = ensure_first_start(env.admin_password.get_secret_value() if env.admin_password else None)
    if generated:
        print(f"Created the user admin with the password {generated} (shown only once).", file=sys.stderr)
