"""Outcomes wait here until the server has them. It ignores a repeat, so each is stored once."""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from powercontext.agent.client import Client
from powercontext.agent.connection import Connection
from powercontext.agent.errors import AgentError, Refused, UnreadableFile
from powercontext.agent.files import state_folder, write_private

MAX_WAITING = 500
NEVER_ACCEPTED = (400, 413, 422)

Usage = Sequence[dict[str, Any]]  # Reports on the published Skills that the task used.


class Spool:
    def __init__(self, connection: Connection):
        # One for each destination, so that no project's evidence reaches another's scope.
        destination = f"{connection.url} {connection.scope_id or connection.token}"
        self.folder = state_folder() / "spool" / _digest(destination)

    def add(self, source_id: str, outcome: dict[str, Any], usage: Usage = ()) -> None:
        """When the spool is full, the oldest outcome makes room."""
        entry = json.dumps({"source_id": source_id, "outcome": outcome, "usage": usage}, ensure_ascii=False)
        write_private(self.folder / f"{_digest(source_id)}.json", entry.encode())
        for path in self.waiting()[:-MAX_WAITING]:
            path.unlink(missing_ok=True)

    def waiting(self) -> list[Path]:
        """Oldest first."""
        written = {}
        for path in self.folder.glob("*.json"):
            with suppress(FileNotFoundError):  # Another hook has just delivered it.
                written[path] = path.stat().st_mtime_ns
        return sorted(written, key=written.__getitem__)

    def deliver(self, client: Client) -> None:
        """Send until the server fails or time runs out. One that can never be accepted is dropped."""
        dropped: AgentError | None = None
        for path in self.waiting():
            try:
                record(client, **_read(path))
            except FileNotFoundError:
                continue
            except UnreadableFile as error:
                dropped = error
            except Refused as refusal:
                if refusal.status in NEVER_ACCEPTED:
                    dropped = refusal
                elif refusal.code != "source_conflict":  # That one means the turn is already recorded.
                    if refusal.status == 500:
                        path.touch(0o600)  # It may be the cause, so let the others go first next time.
                    raise
            path.unlink(missing_ok=True)
        if dropped:
            raise dropped


def _read(path: Path) -> dict[str, Any]:
    with suppress(ValueError):
        match json.loads(path.read_bytes()):
            case {"source_id": str(source_id), "outcome": dict(outcome), **rest}:
                match rest.get("usage", []):
                    case list(usage) if all(isinstance(report, dict) for report in usage):
                        return {"source_id": source_id, "outcome": outcome, "usage": usage}
    raise UnreadableFile("A waiting outcome was damaged, and has been dropped.")


def record(client: Client, source_id: str, outcome: dict[str, Any], usage: Usage = ()) -> None:
    _record_outcome(client, source_id, outcome)  # First, because usage cites it.
    for report in usage:
        if report.get("scope_id") == client.scope_id():  # A user's Skills may come from several scopes.
            _record_usage(client, report)


def _record_usage(client: Client, report: dict[str, Any]) -> None:
    try:
        client.post("/v1/skill/usage", report)
    except Refused as refusal:
        # A manifest that names no real Revision must not hold up what waits behind it.
        if refusal.status not in (*NEVER_ACCEPTED, 404, 409):
            raise


def _record_outcome(client: Client, source_id: str, outcome: dict[str, Any]) -> None:
    body = {"scope_id": client.scope_id(), "source_id": source_id, "outcome": outcome}
    try:
        client.post("/v1/work/outcomes/record", body)
    except Refused as refusal:
        if refusal.details.get("reason") != "unknown_reference":
            raise
        # The text still names the Revisions, and the outcome matters more than links to them.
        for observation in outcome["observations"]:
            observation["evidence"] = []
        client.post("/v1/work/outcomes/record", body)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
