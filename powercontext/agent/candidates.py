"""`powercontext candidates`: review from a terminal, with a personal token."""

import json
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click

from powercontext.agent.candidates_draft import EDITABLE, read_draft, write_draft
from powercontext.agent.candidates_text import describe, name_revision, summarize
from powercontext.agent.client import Client
from powercontext.agent.connection import Connection
from powercontext.agent.errors import AgentError, NotConnected, UnreadableFile
from powercontext.agent.terminal import one_line, reveal

DEFAULT_URL = "http://127.0.0.1:8000"

Candidate = dict[str, Any]


class Inbox:
    def __init__(self, scope_id: str | None, as_json: bool):
        if not (token := os.environ.get("POWERCONTEXT_TOKEN")):
            raise NotConnected(
                "Set POWERCONTEXT_TOKEN to a personal token. `powercontext token --user NAME` prints one."
            )
        self.client = Client(Connection.of(os.environ.get("POWERCONTEXT_URL") or DEFAULT_URL, token))
        self.scope_id = scope_id or self._only_scope()
        self.as_json = as_json

    def call(self, operation: str, **body: Any) -> Any:
        return self.client.post(f"/v1/candidates/{operation}", {"scope_id": self.scope_id, **body})

    def candidates(self, **filters: str | None) -> Iterator[Candidate]:
        cursor = None
        while True:
            page = self.call("list", limit=100, cursor=cursor, **filters)
            yield from page["candidates"]
            if not (cursor := page["next_cursor"]):
                return

    def confirm(self, verb: str, candidate_id: str) -> int:
        """Show the Candidate, and return the version that the person agreed to."""
        candidate = self.call("get", candidate_id=candidate_id)
        click.echo(describe(candidate) + "\n", err=True)
        click.confirm(f"{verb} version {candidate['version']}?", abort=True, err=True)
        return int(candidate["version"])

    def revise(self, candidate: Candidate, path: Path, version: int | None) -> Any:
        draft = read_draft(path)
        if unknown := draft.keys() - candidate.keys():
            raise UnreadableFile(f"{path} has unknown keys: {', '.join(sorted(unknown))}.")
        if draft.get("candidate_id", candidate["candidate_id"]) != candidate["candidate_id"]:
            raise UnreadableFile(f"{path} is about another Candidate.")
        if not (version := version or draft.get("version")):
            raise UnreadableFile(f"Name the version that you edited: pass --version, or put it in {path}.")
        fields = {key: draft.get(key, candidate[key]) for key in EDITABLE}
        return self.call("revise", candidate_id=candidate["candidate_id"], expected_version=version, **fields)

    def report(self, result: object, text: str) -> None:
        click.echo(json.dumps(result, indent=2) if self.as_json else text)

    def _only_scope(self) -> str:
        scopes = self.client.get("/v1/scopes?limit=100")["items"]
        if not scopes:
            raise NotConnected("You are in no scope yet. Ask an admin to add you to one.")
        if len(scopes) > 1:
            choices = "".join(f"\n  {scope['scope_id']}  {one_line(scope['title'])}" for scope in scopes)
            raise NotConnected(f"Choose a scope with --scope or POWERCONTEXT_SCOPE:{choices}")
        return str(scopes[0]["scope_id"])


def with_inbox(command: Callable[..., None]) -> Callable[..., None]:
    @click.option("--scope", envvar="POWERCONTEXT_SCOPE", metavar="ID", help="Needed if you are in several.")
    @click.option("--json", "as_json", is_flag=True, help="Print the server's answer as JSON.")
    @wraps(command)
    def run(scope: str | None, as_json: bool, **arguments: Any) -> None:
        try:
            command(Inbox(scope, as_json), **arguments)
        except AgentError as error:
            raise click.ClickException(reveal(error.message)) from error

    return run


version_option = click.option("--version", type=click.IntRange(min=1), help="The version that you read.")


@click.group()
def main() -> None:
    """Review Candidates. Reads POWERCONTEXT_URL and a personal token in POWERCONTEXT_TOKEN."""


@main.command("list")
@click.option("--status", type=click.Choice(["pending", "approved", "rejected"]), default="pending")
@click.option("--family", type=click.Choice(["experience", "skill"]))
@with_inbox
def list_candidates(inbox: Inbox, status: str, family: str | None) -> None:
    """List Candidates, oldest first."""
    candidates = list(inbox.candidates(status=status, family=family))
    inbox.report(candidates, "\n".join(map(summarize, candidates)) or f"No {status} Candidates.")


@main.command()
@click.argument("candidate_id")
@with_inbox
def show(inbox: Inbox, candidate_id: str) -> None:
    """Show a Candidate in full."""
    candidate = inbox.call("get", candidate_id=candidate_id)
    inbox.report(candidate, describe(candidate))


@main.command()
@click.argument("candidate_id")
@version_option
@with_inbox
def approve(inbox: Inbox, candidate_id: str, version: int | None) -> None:
    """Approve a Candidate. Without --version, it is shown first."""
    version = version or inbox.confirm("Approve", candidate_id)
    approved = inbox.call("approve", candidate_id=candidate_id, expected_version=version)
    inbox.report(approved, f"Approved version {version} as {name_revision(approved['result_artifact'])}.")


@main.command()
@click.argument("candidate_id")
@click.option("--reason", required=True, help="Why; the proposer can read it.")
@version_option
@with_inbox
def reject(inbox: Inbox, candidate_id: str, reason: str, version: int | None) -> None:
    """Reject a Candidate. Without --version, it is shown first."""
    version = version or inbox.confirm("Reject", candidate_id)
    rejected = inbox.call("reject", candidate_id=candidate_id, expected_version=version, reason=reason)
    inbox.report(rejected, f"Rejected version {version}.")


@main.command()
@click.argument("candidate_id")
@click.option(
    "--file", type=click.Path(path_type=Path), help="YAML or .json, shaped like the output of `show --json`."
)
@version_option
@with_inbox
def revise(inbox: Inbox, candidate_id: str, file: Path | None, version: int | None) -> None:
    """Write a Candidate's next version, in $EDITOR or from a file."""
    candidate = inbox.call("get", candidate_id=candidate_id)
    if file:
        revised = inbox.revise(candidate, file, version)
    elif not candidate["permissions"]["can_revise"]:
        raise click.ClickException(f"You may not revise this {candidate['status']} Candidate.")
    else:
        with _edited(candidate, inbox.scope_id) as draft:
            revised = inbox.revise(candidate, draft, version)
    inbox.report(revised, f"Saved version {revised['version']}, which is pending.")


@contextmanager
def _edited(candidate: Candidate, scope_id: str) -> Iterator[Path]:
    """The file that the person edited. It is deleted only once the server has taken it."""
    draft = write_draft(candidate)
    original = draft.read_bytes()
    try:
        click.edit(filename=str(draft))
        if draft.read_bytes() == original:
            raise click.ClickException("Nothing was changed.")
        yield draft
    except BaseException:
        if draft.read_bytes() == original:
            draft.unlink()
        else:
            retry = shlex.join(
                ["revise", candidate["candidate_id"], "--scope", scope_id, "--file", str(draft)]
            )
            click.echo(f"Your edit is kept. Send it with: powercontext candidates {retry}", err=True)
        raise
    draft.unlink()
