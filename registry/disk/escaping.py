"""Making a Skill's text inert for an agent that would otherwise act on it while loading it."""

import re

from artifacts.skill_syntax import Effect, find_host_syntax

WORD_JOINER = "\u2060"


def escape_for_claude_code(body: str) -> str:
    """Claude Code removes the backslash before `$1`. It keeps the others, which Markdown reads as escapes."""
    # Every opening counts, closed or not: escaping one command must not bare another inside it.
    body = re.sub(r"(?<![^\s\ufeff])(?=!`)|(?<=```)(?=!)", r"\\", body)
    pieces, done = [], 0
    for use in find_host_syntax(body):
        pieces.append(body[done : use.start])
        done = use.start
        if use.effect is Effect.SUBSTITUTES and body.startswith("${", done):
            pieces.append(f"${WORD_JOINER}")  # A backslash does not protect a variable.
            done += 1
        else:
            pieces.append("\\")
    return "".join(pieces) + body[done:]


def leave_as_written(body: str) -> str:
    return body
