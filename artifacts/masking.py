"""Find and mask credentials in text.

Agent hooks use this on a tight budget, so it imports only the standard library and compiles a pattern
only when the text holds one of its hints. Every pattern runs in linear time.
"""

import json
import re
from collections.abc import Callable, Iterator

MASK = "[masked]"

Span = tuple[int, int]

_ISSUED_KEYS = {
    ("pcp_", "pca_"): r"pc[pa]_[\w-]{20,}",
    ("whsec_",): r"whsec_[A-Za-z0-9+/=]{20,}",
    ("sk-",): r"sk-[\w-]{20,}",
    ("k_live_", "k_test_"): r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"(?:gh[pousr]|github_pat)_\w{30,}",
    ("glpat-",): r"glpat-[\w-]{20,}",
    ("xox", "xapp-"): r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{16,}",
    ("hooks.slack.com",): r"hooks\.slack\.com/services/[\w/]{30,}",
    ("akia", "asia"): r"A[KS]IA[A-Z0-9]{16}\b",
    ("aiza", "ya29.", "gocspx-"): r"(?:AIza|ya29\.|GOCSPX-)[\w-]{28,}",
    ("hf_", "npm_", "gsk_", "xai-", "dop_v1_"): r"(?:hf_|npm_|gsk_|xai-|dop_v1_)[A-Za-z0-9]{30,}",
    ("pypi-",): r"pypi-AgE[\w-]{40,}",
    ("sg.",): r"SG\.[\w-]{22}\.[\w-]{43}",
    ("eyj",): r"eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{8,}",
}
# A key starts a word, or follows an escaped line break or a colour code.
_KEY_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=\[\dm)|(?<=[\[;]\d\dm)|(?<=(?<![\w-])-))"

_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----[BE]))*+-----END [A-Z ]{1,40}-----"
    r"|(?:(?:\s|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++)"  # Output is often cut off before the last line.
)
_URL_PASSWORD = r"://[^\s/:@\"'\\]*+:(?P<value>[^\s/\"'\\]{1,256})@(?=[\w\[])"
_CURL_PASSWORD = r"\bcurl\b[^\n]{0,200}? (?:-u ?|--user[ =])[\"']?[^\s:]{1,100}+:(?P<value>[^\s\"'\\]++)"
_HEADER = (
    r"(?i)(?:authorization\\?[\"']?\]?[ \t]*+[:=,][ \t]*+\\?[\"']?(?:(?:bearer|basic|token|bot) ++)?+"
    r"|\bbearer ++)(?P<value>[\w.~+/=-]{8,}+)(?![(\[])"
)

_NAME_HINTS = ("pass", "_pwd", "secret", "token", "key")
_PASSWORD_NAME = r"password|passwd|passphrase|_pass|_pwd"
_NAME = rf"(?:{_PASSWORD_NAME}|secret|token|(?:api|access|account|secret|private|signing|encryption)[_-]?key)"
_VALUE = (
    r"(?:\\?(?P<quote>[\"'])(?P<quoted>(?:(?!\\?(?P=quote)).){1,1024}+)\\?(?P=quote)"
    r"|(?P<bare>(?:[^\s\"'`\\,;&]|&(?![&\s]|\w{1,40}=))++))"
)
_ASSIGNMENT = rf"(?i)(?P<name>{_NAME})\\?[\"']?\]?(?P<sign>[ \t]*+(?::=|=>|=(?!=)|:(?!:))[ \t]*+){_VALUE}"
_OPTION = rf"(?i)(?<![\w-])--(?!no-)(?:[a-z]{{1,20}}-){{0,3}}(?P<name>{_NAME})(?P<sign>[ =])(?!-){_VALUE}"

_PLACEHOLDER = (
    r"(?i)^(?:\$[a-z_{(]|\$\d$|[<{\[(]|%[\w(]|~?\.{0,2}/\w+/|\w+://)|\$\{|\{\{|#\{|\.\.\.|…|\*\*\*|xxxx"
    r"|^\W+$|^\d++\.[\de-]++$|your|example|placeholder|redacted|masked|change.?me|dummy|fake"
    r"|^(?:pass(?:word|wd)?|pwd|secret|token|none|null|nil|true|false|yes|no|str|string|required|undefined)$"
)
_CODE = r"[A-Za-z_][\w.:?]*+[(\[<]|[A-Za-z_]\w*+(?:\??\.[A-Za-z_]\w{0,30}+)++\W*$|[A-Za-z_]++[)}\]>:?.]++$"
_JSON_STRING = r'("(?:[^"\\]|\\.)*+")(\s*+:\s*+(?="))?'


def find_secrets(text: str) -> list[Span]:
    """Where the secrets are, in order and without overlap."""
    spans: list[Span] = []
    for start, end in sorted(_suspects(text)):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def mask_secrets(text: str, *, name: str = "") -> str:
    """The text without its secrets. It never grows, JSON stays JSON, and masking again changes nothing.

    For a value of a mapping pass its `name`, which may be all that marks it as a secret.
    """
    return _mask_json(text) if _is_json(text) else _mask_field(name, text)


def _mask_field(name: str, value: str) -> str:
    if name and re.search(rf"(?i)(?:{_NAME}|authorization)$", name[-20:]):
        label = f'{name[-20:]}: "'
        for start, end in find_secrets(f'{label}{value}"'):
            if start >= len(label):
                return _mask_plain(_cover(value, [(start - len(label), end - len(label))]))
    return _mask_plain(value)


def _mask_plain(text: str) -> str:
    return _cover(text, find_secrets(text))


def _cover(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], MASK if end - start >= len(MASK) else "*" * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _mask_json(text: str) -> str:
    """Mask each string as it reads once decoded, and leave every other byte as it was."""
    name = ""

    def mask_string(match: re.Match[str]) -> str:
        nonlocal name
        value, colon = json.loads(match[1]), match[2] or ""
        masked = _mask_field(name, value)
        name = value if colon else ""
        if masked == value:
            return match[0]
        # Half a surrogate pair must go back to being an escape.
        return json.dumps(masked, ensure_ascii=False).encode(errors="backslashreplace").decode() + colon

    return re.sub(_JSON_STRING, mask_string, text)


def _suspects(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for hint, pattern, is_secret in _RULES:
        if any(map(lowered.__contains__, hint)):
            for match in re.finditer(pattern, text, re.ASCII):
                group = match.lastgroup or 0
                if is_secret(match[group], match):
                    yield match.span(group)


def _is_placeholder(value: str) -> bool:
    return re.search(_PLACEHOLDER, value) is not None


def _looks_random(value: str) -> bool:
    """Whether this is more than words, as a name or a sentence would be."""
    if len(value) < 8 or " " in value or not re.search("[A-Za-z]", value):
        return False
    return bool(re.search(r"\d", value)) or len(re.findall("[a-z][A-Z]", value)) * 5 > len(value)


def _is_key(value: str, match: re.Match[str]) -> bool:
    return _looks_random(value) and not re.search("EXAMPLE|(?i:x{8}|your[_-])", value)


def _is_key_block(value: str, match: re.Match[str]) -> bool:
    return re.search("[A-Za-z0-9+/]{32}", value) is not None


def _is_password(value: str, match: re.Match[str]) -> bool:
    return not _is_placeholder(value)


def _is_credential(value: str, match: re.Match[str]) -> bool:
    return not _is_placeholder(value) and (_looks_random(value) or "basic " in match[0].lower())


def _is_assigned_secret(value: str, match: re.Match[str]) -> bool:
    if len(value) < 4 or _is_placeholder(value) or (match["bare"] and re.match(_CODE, value)):
        return False
    if _looks_random(value):
        return True
    # Plain words count only as a password, and only where they cannot be a variable or prose.
    if not re.fullmatch(_PASSWORD_NAME, match["name"].lower()) or re.search("(?i)pass(?:word|wd)\\b", value):
        return False
    if match["quoted"] or match[0].startswith("--") or (match["name"].isupper() and match["sign"] == "="):
        return True
    ends_line = match.string[match.end() : match.end() + 1] in "\r\n"
    return ends_line and match["sign"] in (": ", "=") and value.isalnum()


_RULES: list[tuple[tuple[str, ...], str, Callable[[str, re.Match[str]], bool]]] = [
    *((hints, _KEY_START + pattern, _is_key) for hints, pattern in _ISSUED_KEYS.items()),
    (("private key",), _PRIVATE_KEY, _is_key_block),
    (("://",), _URL_PASSWORD, _is_password),
    (("curl",), _CURL_PASSWORD, _is_password),
    (("authorization", "bearer"), _HEADER, _is_credential),
    (_NAME_HINTS, _ASSIGNMENT, _is_assigned_secret),
    (("--",), _OPTION, _is_assigned_secret),
]
