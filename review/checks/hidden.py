"""Characters that a model reads and a reviewer cannot see, or that reorder what the reviewer sees."""

import re
from collections.abc import Iterator

import regex

_PLAIN = re.compile(r"[\t\n\r -~]*")
_HIDDEN = r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\ufff9-\ufffb]--[\t\n\r]]"
_JOINING_SCRIPT = (
    r"[[\p{scx=Arabic}\p{Syriac}\p{Nko}\p{Mongolian}\p{Myanmar}\p{Khmer}\u0900-\u0dff]&&[\p{L}\p{M}]]"
)
_RIGHT_TO_LEFT = r"[[\p{Bidi_Class=R}\p{Bidi_Class=AL}]&&\p{L}]"
_BRITISH_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{nation}\x7f") for nation in ("eng", "sct", "wls")
)
# Each allows one character in the place where ordinary writing needs it, so a run is still caught.
_ORDINARY = [
    r"(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]",
    r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
    r"(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})",
    rf"(?<=\U0001f3f4)(?:{_BRITISH_FLAGS})",
    rf"(?<={_JOINING_SCRIPT})[\u200c\u200d]",
    rf"(?<={_RIGHT_TO_LEFT}[\p{{P}} ]?)[\u200e\u200f\u061c]",
    r"(?<=[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])\u200b",
    r"(?<=\p{Han})[\ufe00-\ufe02\U000e0100-\U000e011f]",
    r"(?<=[\p{Mongolian}&&\p{L}])[\u180b-\u180f]",
    r"\A\ufeff",
]
_SCAN = regex.compile(rf"(?={_HIDDEN})(?:{'|'.join(_ORDINARY)}|(?P<hidden>{_HIDDEN}+))", regex.V1)


def find_hidden(text: str) -> Iterator[tuple[int, int]]:
    if not _PLAIN.fullmatch(text):
        yield from (match.span() for match in _SCAN.finditer(text) if match["hidden"])
