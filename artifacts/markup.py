"""Untrusted text cut into pieces for display. Templates escape every piece; nothing here is HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from artifacts.diffs import word_changes


@dataclass(frozen=True)
class Mark:
    """Something to show on `field[start:end]`: a highlight in some tone, or a link."""

    field: str
    start: int
    end: int
    title: str
    tone: str = ""
    href: str = ""
    anchor: str = ""


@dataclass(frozen=True)
class Piece:
    text: str
    removed: bool = False
    added: bool = False
    mark: Mark | None = None
    anchors: tuple[str, ...] = ()


@dataclass(frozen=True)
class MarkedField:
    name: str
    text: str
    pieces: list[Piece]
    changed: bool
    flagged: bool


def mark_up(
    texts: Mapping[str, str], *, before: Mapping[str, str] | None = None, marks: Sequence[Mark] = ()
) -> list[MarkedField]:
    """Each field with its differences from `before`, if given. Where marks overlap, the first shows."""
    fields = []
    for name in {**texts, **(before or {})}:
        text = texts.get(name, "")
        old = text if before is None else before.get(name, "")
        own = [mark for mark in marks if mark.field == name]
        flagged = any(mark.tone for mark in own)
        fields.append(MarkedField(name, text, _pieces(old, text, own), changed=old != text, flagged=flagged))
    return fields


def _pieces(old: str, new: str, marks: Sequence[Mark]) -> list[Piece]:
    changes = {change.start: change for change in word_changes(old, new)} if old != new else {}
    cuts = {0, len(new)}
    cuts.update(edge for change in changes.values() for edge in (change.start, change.end))
    cuts.update(edge for mark in marks for edge in (mark.start, mark.end))
    pieces, added_until = [], 0
    # The last pair is empty; it is where text removed from the very end shows.
    for start, end in pairwise([*sorted(cuts), len(new)]):
        if change := changes.get(start):
            added_until = change.end
            pieces.append(Piece(change.removed, removed=True))
        over = [mark for mark in marks if mark.start <= start < mark.end]
        anchors = tuple(mark.anchor for mark in over if mark.anchor and mark.start == start)
        pieces.append(
            Piece(new[start:end], added=start < added_until, mark=next(iter(over), None), anchors=anchors)
        )
    return [piece for piece in pieces if piece.text]
