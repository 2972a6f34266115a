"""`powercontext hook`: recall on a prompt, send the outcome when the turn ends, and never get in the way."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, NoReturn

from powercontext.agent.activity import note_error, note_event
from powercontext.agent.client import Client
from powercontext.agent.connection import AGENTS, Connection, find_connection
from powercontext.agent.errors import AgentError, NotConnected, UnreadableFile
from powercontext.agent.excerpts import clean, clip
from powercontext.agent.spool import Spool, record

USAGE = f"""Usage: powercontext hook --agent {"|".join(AGENTS)}

Handle one hook event, read as JSON from stdin. `powercontext connect` sets this up."""

RECALL_SECONDS = 2.0
DELIVERY_SECONDS = 2.0
CATCH_UP_SECONDS = 0.3
GIVE_UP_SECONDS = 8.0
MAX_EVENT_BYTES = 64 * 1024 * 1024
QUERY_BYTES = 8192
# Claude Code takes 10,000 characters and Codex 10,000 bytes.
CONTEXT_BYTES = 8000

Event = dict[str, Any]


def main(arguments: list[str]) -> NoReturn:
    """Always exits with 0: to an agent, 2 means "reject the prompt" or "keep working"."""
    try:
        match [part for argument in arguments for part in argument.split("=")]:
            case ["--agent", agent] if agent in AGENTS:
                work = Thread(target=_handle_quietly, args=[agent], daemon=True)
                work.start()
                work.join(GIVE_UP_SECONDS)
                if work.is_alive():
                    _report(agent, f"Gave up after {GIVE_UP_SECONDS:.0f} s.")
            case ["--help" | "-h"]:
                print(USAGE, flush=True)
            case _:
                print(USAGE, file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # An orderly exit would wait for a thread that is stuck on stdin.


def _handle_quietly(agent: str) -> None:
    try:
        handle(agent, _read_event())
    except NotConnected as error:  # Usual outside the folders that were connected, so not worth keeping.
        print(f"powercontext: {error.message}", file=sys.stderr, flush=True)
    except AgentError as error:
        _report(agent, error.message)
    except OSError as error:
        _report(agent, str(error))
    except Exception as error:  # Its message could quote the transcript.
        _report(agent, f"Unexpected {type(error).__name__}.")


def _report(agent: str, message: str) -> None:
    with suppress(OSError):
        note_error(agent, message)
    print(f"powercontext: {message}", file=sys.stderr, flush=True)


def _read_event() -> Event:
    with suppress(ValueError, RecursionError):
        text = sys.stdin.buffer.read(MAX_EVENT_BYTES).decode("utf-8-sig", errors="replace")
        if isinstance(event := json.loads(text), dict):
            return event
    raise UnreadableFile("Expected one hook event on stdin, as a JSON object of at most 64 MiB.")


def handle(agent: str, event: Event) -> None:
    name = event.get("hook_event_name")
    if name not in ("UserPromptSubmit", "Stop"):
        return
    with suppress(OSError):  # Recall works without a home folder to write to.
        note_event(agent, name)
    # An event's cwd follows the agent's `cd`, which must not move a session to another scope.
    started_in = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude-code" else None
    project = Path(started_in or event.get("cwd") or Path.cwd())
    connection = find_connection(agent, project)
    if name == "Stop":
        _finish_turn(agent, event, project, connection)
    else:
        _start_turn(event.get("prompt") or "", connection)


def _start_turn(prompt: str, connection: Connection) -> None:
    client = Client(connection, deadline=time.monotonic() + RECALL_SECONDS)
    # The first cut bounds the time spent masking, far from the text that the second one keeps.
    if query := clip(clean(clip(prompt, 16 * QUERY_BYTES)), QUERY_BYTES):
        request = {"scope_id": client.scope_id(), "query": query, "max_bytes": CONTEXT_BYTES}
        content = client.post("/v1/context/prepare", request)["content"]
        if content and len(content.encode()) <= CONTEXT_BYTES:
            # Codex drops the context if there is any other key.
            answer = {"hookEventName": "UserPromptSubmit", "additionalContext": content}
            print(json.dumps({"hookSpecificOutput": answer}), flush=True)
    client.deadline = time.monotonic() + CATCH_UP_SECONDS
    Spool(connection).deliver(client)


def _finish_turn(agent: str, event: Event, project: Path, connection: Connection) -> None:
    # Imported here, so that a prompt does not pay for them.
    from powercontext.agent.outcome import build_outcome
    from powercontext.agent.skills_usage import build_usage
    from powercontext.agent.stop import read_stop

    source_id, turn = read_stop(agent, event)
    outcome = build_outcome(turn, project) if turn.did_work else None
    spool, client = Spool(connection), Client(connection, deadline=time.monotonic() + DELIVERY_SECONDS)
    if outcome:
        usage = build_usage(agent, source_id, turn)
        try:
            spool.add(source_id, outcome, usage)
        except OSError:  # The disk is full or read-only, which need not cost us this turn.
            record(client, source_id, outcome, usage)
            raise
    spool.deliver(client)
