"""Our entries in an agent's own settings: two hooks and an MCP server. Neither holds a URL or a token."""

import json
import os
import re
import shlex
import stat
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from powercontext.agent.errors import UnreadableFile
from powercontext.agent.files import PRIVATE, write_atomically

EVENTS = ("UserPromptSubmit", "Stop")
HOOK_TIMEOUT_SECONDS = 10
MCP_NAME = "powercontext-inbox"

Table = MutableMapping[str, Any]


class Installation(NamedTuple):
    hooks: bool
    mcp: bool
    hooks_path: Path
    program: str | None


class SettingsFile:
    """A JSON or TOML file, written back with its own indentation, line endings, comments and mode."""

    def __init__(self, path: Path):
        self.path = path
        self._is_toml = path.suffix == ".toml"
        try:
            text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
            self._newline = "\r\n" if "\r\n" in text else "\n"
            self._text = text.replace("\r\n", "\n")
            self.root: Table = self._parse()
        except (OSError, ValueError, RecursionError, TOMLKitError) as error:
            raise self.unreadable(str(error)) from None
        if not isinstance(self.root, dict):
            raise self.unreadable("it is not a JSON object")

    @property
    def is_changed(self) -> bool:
        return self.root != self._parse()

    def child(self, parent: Table, key: str, kind: type) -> Any:
        """The table or list under a key, or an empty one that is not yet part of the file."""
        if not isinstance(value := parent.get(key, kind()), kind):
            raise self.unreadable(f"“{key}” is not a {'list' if kind is list else 'table'}")
        return value

    def unreadable(self, cause: str) -> UnreadableFile:
        return UnreadableFile(f"Cannot read {self.path}: {cause}. Nothing was changed.")

    def save(self) -> None:
        if self._is_toml:
            text = tomlkit.dumps(self.root)
        else:
            indent = re.search(r"\n([ \t]+)", self._text)
            text = json.dumps(self.root, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        # Half a surrogate pair must go back to being an escape.
        content = text.replace("\n", self._newline).encode(errors="backslashreplace")
        mode = stat.S_IMODE(self.path.stat().st_mode) if self.path.exists() else PRIVATE
        write_atomically(self.path, content, mode=mode)

    def _parse(self) -> Any:
        return tomlkit.parse(self._text) if self._is_toml else json.loads(self._text.strip() or "{}")


class AgentSettings:
    """Both files are read and edited in memory, so one that cannot be read leaves the other untouched."""

    def __init__(self, agent: str):
        self.agent = agent
        if agent == "codex":
            folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
            hooks, mcp, self._servers_key = folder / "hooks.json", folder / "config.toml", "mcp_servers"
        else:
            moved = os.environ.get("CLAUDE_CONFIG_DIR")
            hooks = Path(moved or Path.home() / ".claude") / "settings.json"
            mcp, self._servers_key = Path(moved or Path.home()) / ".claude.json", "mcpServers"
        self.hooks, self.mcp = SettingsFile(hooks), SettingsFile(mcp)

    def changed_files(self) -> list[SettingsFile]:
        return [file for file in (self.hooks, self.mcp) if file.is_changed]

    def install(self, program: str) -> None:
        command = shlex.join([program, "hook", "--agent", self.agent])
        for event in EVENTS:
            # An entry that is already there keeps its place and options, and with them Codex's trust.
            for _, handler in (ours := self._our_handlers(event)):
                handler["command"] = command
            if not ours:
                handler = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS}
                self.hooks.root.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [handler]})
        entry = {"command": program, "args": ["mcp", "--agent", self.agent]}
        if server := self.mcp.child(self._servers(), MCP_NAME, dict):
            server.update(entry)
        elif self._servers_key in self.mcp.root:
            self._servers()[MCP_NAME] = entry
        else:
            self.mcp.root[self._servers_key] = {MCP_NAME: entry}

    def uninstall(self) -> None:
        for event in EVENTS:
            for group, handler in self._our_handlers(event):
                events = self.hooks.root["hooks"]
                group["hooks"].remove(handler)
                if not group["hooks"]:
                    events[event].remove(group)
                _drop_if_empty(events, event)
                _drop_if_empty(self.hooks.root, "hooks")
        if MCP_NAME in self._servers():
            del self._servers()[MCP_NAME]
            _drop_if_empty(self.mcp.root, self._servers_key)

    def installation(self) -> Installation:
        handlers = [self._our_handlers(event) for event in EVENTS]
        program = next((self._program_of(handler) for ours in handlers for _, handler in ours), None)
        return Installation(all(handlers), MCP_NAME in self._servers(), self.hooks.path, program)

    def _servers(self) -> Any:
        return self.mcp.child(self.mcp.root, self._servers_key, dict)

    def _our_handlers(self, event: str) -> list[tuple[Table, Table]]:
        groups = self.hooks.child(self.hooks.child(self.hooks.root, "hooks", dict), event, list)
        return [
            (group, handler)
            for group in groups
            if isinstance(group, dict)
            for handler in self.hooks.child(group, "hooks", list)
            if self._program_of(handler)
        ]

    def _program_of(self, handler: Any) -> str | None:
        with suppress(ValueError, LookupError, TypeError):
            program, *arguments = shlex.split(str(handler["command"]))
            if Path(program).stem == "powercontext" and arguments == ["hook", "--agent", self.agent]:
                return program
        return None


def installation(agent: str) -> Installation:
    return AgentSettings(agent).installation()


def _drop_if_empty(parent: Table, key: str) -> None:
    if key in parent and not parent[key]:
        del parent[key]
