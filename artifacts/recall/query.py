import re
from dataclasses import dataclass
from typing import Self

from artifacts.recall.rarity import commonness, is_stop_word
from artifacts.recall.terms import terms

MAX_QUERY_TERMS = 2000

_SENTENCE_END = re.compile(r"[.!?;]\s|[\n。！？；]")


@dataclass(frozen=True)
class Query:
    """The terms of a prompt that could tell documents apart."""

    terms: list[str]  # Distinct, rarest first.
    sentences: set[frozenset[str]]

    @classmethod
    def parse(cls, text: str) -> Self:
        sentences = {
            frozenset(term for term in terms(sentence) if not is_stop_word(term))
            for sentence in _SENTENCE_END.split(text)
        }
        distinct = sorted(frozenset().union(*sentences), key=lambda term: (commonness(term), term))
        return cls(distinct[:MAX_QUERY_TERMS], sentences)
