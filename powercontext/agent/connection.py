"""Which server an agent talks to, and with what token."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from powercontext.agent.errors import NotConnected, UnreadableFile
from powercontext.agent.files import state_folder, write_private

AGENTS = ("claude-code", "codex")
AGENT_TOKEN_PREFIX = "pca_"
EVERYWHERE = "*"


class Connection(NamedTuple):
    url: str
    token: str
    scope_id: str = ""
    origin: str = "environment"  # Else the project folder that it was saved for, or EVERYWHERE.

    def __repr__(self) -> str:
        return f"<Connection to {self.url}>"

    @classmethod
    def of(cls, url: str, token: str) -> "Connection":
        """From what a person typed or pasted."""
        url, token = url.strip().rstrip("/"), token.strip()
        if not _is_server_address(url):
            raise NotConnected("The URL must look like https://HOST or http://HOST:PORT.")
        if not re.fullmatch(r"[!-~]{1,512}", token):
            raise NotConnected("The token is empty, or holds characters that no token has.")
        return cls(url, token)


def find_connection(agent: str, folder: Path | None = None) -> Connection:
    """The environment's, else the one saved for the nearest enclosing project, else the general one."""
    url, token = os.environ.get("POWERCONTEXT_URL", ""), os.environ.get("POWERCONTEXT_TOKEN", "")
    if url and token:
        return Connection.of(url, token)
    folder = (folder or Path.cwd()).resolve()
    saved = saved_connections(agent)
    places = [str(folder), *map(str, folder.parents), EVERYWHERE]
    connection = next((saved[place] for place in places if place in saved), None)
    if connection is None:
        raise NotConnected(
            f"Not connected. Run `powercontext connect {agent}`, "
            "or set POWERCONTEXT_URL and POWERCONTEXT_TOKEN."
        )
    if url and url.strip().rstrip("/") != connection.url:
        # A repository's settings can set variables, and must not be able to draw the saved token elsewhere.
        raise NotConnected(
            "POWERCONTEXT_URL names another server than the saved one: set POWERCONTEXT_TOKEN too."
        )
    return Connection.of(connection.url, token) if token else connection


def credentials_path(agent: str) -> Path:
    return state_folder() / f"{agent}.credentials.json"


def saved_connections(agent: str) -> dict[str, Connection]:
    """By project folder, or EVERYWHERE."""
    path = credentials_path(agent)
    try:
        return {place: Connection(**fields) for place, fields in json.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError, AttributeError):
        raise UnreadableFile(f"Cannot read {path}. Delete it and connect again.") from None


def save_connections(agent: str, connections: dict[str, Connection]) -> None:
    for connection in connections.values():
        require_agent_token(connection)
    if connections:
        fields = {place: each._replace(origin=place)._asdict() for place, each in connections.items()}
        write_private(credentials_path(agent), json.dumps(fields, indent=2).encode())
    else:
        credentials_path(agent).unlink(missing_ok=True)


def require_agent_token(connection: Connection) -> None:
    if not connection.token.startswith(AGENT_TOKEN_PREFIX):
        raise NotConnected(
            f"Use an agent token ({AGENT_TOKEN_PREFIX}…): with a personal one, an agent could approve its "
            "own proposals. The scope's “Connect an agent” page makes one."
        )


def _is_server_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and not re.search(r"[\s@?#]", url)
