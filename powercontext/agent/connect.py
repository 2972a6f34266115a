"""`powercontext connect`: save a connection, and add our hooks and MCP server to an agent's settings."""

import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from powercontext.agent.client import Client
from powercontext.agent.connection import (
    AGENTS,
    EVERYWHERE,
    Connection,
    credentials_path,
    require_agent_token,
    save_connections,
    saved_connections,
)
from powercontext.agent.errors import AgentError, NotConnected
from powercontext.agent.settings import EVENTS, MCP_NAME, AgentSettings
from powercontext.agent.terminal import SHORT_HELP

NEXT_STEP = {
    "claude-code": "Start a new Claude Code session and send a prompt.",
    "codex": "One step is left: start Codex, type /hooks and trust both PowerContext hooks. "
    "Until then Codex skips them and says nothing.",
}


@click.command(context_settings=SHORT_HELP)
@click.argument("agent", type=click.Choice(AGENTS))
@click.option("--url", envvar="POWERCONTEXT_URL", show_envvar=True, help="The server's address.")
@click.option(
    "--token",
    envvar="POWERCONTEXT_TOKEN",
    show_envvar=True,
    help="An agent token. If left out, it is asked for or read from stdin.",
)
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Use this connection only in this folder and below. Nothing is written there.",
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--undo", is_flag=True, help="Remove what connect added; with --project, only that connection.")
def command(
    agent: str, url: str | None, token: str | None, project: str | None, dry_run: bool, undo: bool
) -> None:
    """Connect Claude Code or Codex to a scope. Running it again is safe."""
    try:
        if undo:
            _disconnect(agent, project, dry_run)
        else:
            _connect(agent, url, token, project or EVERYWHERE, dry_run)
    except (AgentError, OSError) as error:
        raise click.ClickException(str(error)) from None


def main(arguments: list[str]) -> None:
    command(arguments, prog_name="powercontext connect")


def _connect(agent: str, url: str | None, token: str | None, place: str, dry_run: bool) -> None:
    connections = saved_connections(agent)
    connection = _ask_for_connection(url, token, connections.get(place))
    require_agent_token(connection)
    scope = _own_scope(connection)
    connections[place] = connection._replace(scope_id=scope["scope_id"], origin=place)
    # Read only now: a running agent also writes to these files, and a prompt may have taken minutes.
    settings = AgentSettings(agent)
    settings.install(_own_path())
    _apply(settings, connections, dry_run, change="add")

    where = "in every project" if place == EVERYWHERE else f"in {place}"
    verb = "Would connect" if dry_run else "Connected"
    click.echo(f"{verb} {agent} to {scope['title']!r} at {connection.url}, {where}.")
    address = urlsplit(connection.url)
    if address.scheme == "http" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
        click.echo("Warning: over http://, the token and the evidence travel unencrypted.", err=True)
    if not dry_run:
        click.echo(f"{NEXT_STEP[agent]} `powercontext doctor` shows whether events arrive.")


def _disconnect(agent: str, project: str | None, dry_run: bool) -> None:
    kept = {place: each for place, each in saved_connections(agent).items() if project and place != project}
    settings = AgentSettings(agent)
    if not kept:
        settings.uninstall()
    if not _apply(settings, kept, dry_run, change="remove"):
        click.echo("Nothing to undo.")
    elif not dry_run:
        click.echo("Disconnected. The token stays valid until it is revoked on the server.")


def _apply(
    settings: AgentSettings, connections: dict[str, Connection], dry_run: bool, *, change: str
) -> bool:
    """Whether anything differs. Only our own entries are shown, as settings may hold other secrets."""
    changes = {}
    for file, text in settings.changes().items():
        is_hooks = file is settings.hooks
        changes[file.path] = f"the {' and '.join(EVENTS)} hooks" if is_hooks else f"the MCP server {MCP_NAME}"
        if not dry_run:
            file.save(text)
    if connections != saved_connections(settings.agent):
        changes[credentials_path(settings.agent)] = "the URL and token"
        if not dry_run:
            save_connections(settings.agent, connections)
    for path, what in changes.items():
        click.echo(f"{'Would update' if dry_run else 'Updated'} {path}: {change} {what}")
    return bool(changes)


def _ask_for_connection(url: str | None, token: str | None, saved: Connection | None) -> Connection:
    if saved and not url:
        url, token = saved.url, token or saved.token
    if not url:
        raise NotConnected("Give the server's address with --url.")
    if not token or token == "-":
        token = (
            click.prompt("Agent token", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline(1024)
        )
    return Connection.of(url, token)


def _own_scope(connection: Connection) -> Any:
    try:
        return Client(connection, timeout=10).get("/v1/scopes/default")
    except AgentError as error:
        address = urlsplit(connection.url)
        # A path may be a proxy's prefix, but more often a page's address was pasted.
        if address.path and error.code in ("unreachable", "route_not_found"):
            origin = f"{address.scheme}://{address.netloc}"
            raise NotConnected(f"{error.message} Try it without the path: --url {origin}") from error
        raise


def _own_path() -> str:
    """Absolute, because an agent started from a desktop or an editor may have another PATH."""
    program = shutil.which("powercontext", path=sysconfig.get_path("scripts")) or shutil.which("powercontext")
    if program is None:
        raise click.ClickException("Cannot find the `powercontext` program. Put it on PATH.")
    return str(Path(program).absolute())
