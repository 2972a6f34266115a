"""The commands, paths and identifiers that a text names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from review.checks.report import Code


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    # None if it may be an ordinary word or a product's name: worth a link, but not missed when absent.
    if_unseen: Code | None


MAX_NAME_LENGTH = 500  # Anything longer is encoded data.
FILE_EXTENSION = (
    r"\.(?:py|[jt]sx?|json|ya?ml|toml|ini|cfg|conf|env|lock|md|rst|txt|csv|log|sql|sh|go|rs|rb|java|kt|php"
    r"|cpp|cs|html|css|xml|proto|tf|pem)\b"
)
_SHELLS = {"", "sh", "bash", "zsh", "shell", "console"}
_TOOLS = "make|npm|npx|pnpm|yarn|uv|pip|poetry|git|cargo|docker|kubectl|helm|terraform|gradle|mvn|bundle"

_CODE = re.compile(
    r"^[ \t]*+(?P<fence>```++|~~~++)(?P<language>[^\n`]*+)\n(?P<block>(?s:.*?))(?:^[ \t]*+(?P=fence)|\Z)"
    r"|`(?P<inline>[^`\n]++)`",
    re.MULTILINE,
)
_LINE = re.compile(r"\S[^\n]*+")
_PROMPT = re.compile(r"^[ \t]*+\$ ", re.MULTILINE)
# One command of a pipeline or list, up to a comment or the first thing that the reader must fill in.
_COMMAND = re.compile(
    r"""(?:\$ )?(?P<command>(?=[\w./~])(?:"[^"]*+"|'[^']*+'|(?! \#|\.\.\.(?!\S)|<\w)[^;|&$\\{…])++)"""
    r"[^;|&\#]*+|\#.*"
)
_INVOCATION = re.compile(
    r"(?:\$ )?(?:[A-Z_]++=\S*+ )*+"
    r"(?!(?:def|class|import|from|return|if|for|while|with|async|await|const|let|var|new|raise|not) )"
    r"[a-z./~][\w./~-]*+ ++(?![=+*<>!:]|- )\S"
)
_COMMAND_IN_PROSE = re.compile(
    rf"\b(?i:run|ran|running) ((?:{_TOOLS}) (?!(?:and|or|to|in|on|with|for|the|before|after)\b)"
    r"(?:run )?[a-z](?:[\w:-]*\w)?)"
)
_RUN = re.compile(r"\S{3,}")
_WORD = re.compile(r"https?://[^\s<>\"'`)\]]*[\w/]|(?<![\w<./~-])[\w./~-]*[\w/](?:\(\))?", re.ASCII)
_PATH = re.compile(rf"^(?:https?:/|~|\.\.?)?/[\w.]|^(?![A-Z]\w*\.js$).*\w{FILE_EXTENSION}$")
_IDENTIFIER = re.compile(
    r"^--[a-z]|[A-Za-z0-9]_++[A-Za-z]|\w\(\)$|^[a-z]{2,}[A-Z][a-z]|[a-z](?:Error|Exception)$"
)
_COMPOUND = re.compile(r"[a-z][A-Z]|[A-Za-z]{2}[./][A-Za-z]{2}|\w/$")


def find_mentions(text: str) -> Iterator[Mention]:
    position = 0
    for code in _CODE.finditer(text):
        yield from _in_prose(text, position, code.start())
        position = code.end()
        if code["inline"]:
            yield from _in_code(text, *code.span("inline"))
        elif code["language"].strip().lower() in _SHELLS:
            is_transcript = _PROMPT.search(code["block"])
            for line in _LINE.finditer(text, *code.span("block")):
                if line[0].startswith("$ ") if is_transcript else not line[0].startswith("#"):
                    yield from _in_code(text, *line.span())
        else:
            # Example code brings its own variables and its framework's names.
            words = _words(text, *code.span("block"), compounds=None)
            yield from (word for word in words if word.if_unseen == Code.UNSEEN_PATH)
    yield from _in_prose(text, position, len(text))


def _in_prose(text: str, start: int, end: int) -> Iterator[Mention]:
    for command in _COMMAND_IN_PROSE.finditer(text, start, end):
        yield from _words(text, start, command.start(), compounds=None)
        yield Mention(*command.span(1), Code.UNSEEN_COMMAND)
        start = command.end()
    yield from _words(text, start, end, compounds=None)


def _in_code(text: str, start: int, end: int) -> Iterator[Mention]:
    if _INVOCATION.match(text, start, end):
        for part in _COMMAND.finditer(text, start, end):
            if command := (part["command"] or "").rstrip():
                first = part.start("command")
                yield Mention(first, first + len(command), Code.UNSEEN_COMMAND)
    elif words := list(_words(text, start, end, compounds=Code.UNSEEN_IDENTIFIER)):
        yield from words
    elif end - start > 2:
        yield Mention(start, end, None)


def _words(text: str, start: int, end: int, *, compounds: Code | None) -> Iterator[Mention]:
    for run in _RUN.finditer(text, start, end):
        if len(run[0]) > MAX_NAME_LENGTH or (run[0].isalpha() and run[0].isascii() and run[0][1:].islower()):
            continue
        for match in _WORD.finditer(text, *run.span()):
            word = match[0]
            span = match.start(), match.start() + len(word.removesuffix("()"))
            if _PATH.match(word):
                yield Mention(*span, Code.UNSEEN_PATH)
            elif _IDENTIFIER.search(word):
                yield Mention(*span, Code.UNSEEN_IDENTIFIER)
            elif _COMPOUND.search(word):
                yield Mention(*span, compounds and (Code.UNSEEN_PATH if "/" in word else compounds))
