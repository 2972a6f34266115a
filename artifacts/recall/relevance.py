"""Decides whether a match is more than chance. Ranking always has a winner; recall must often have none.

Evidence is measured against everyday language, not against the scope, so it means the same in a scope
of one lesson as in one of thousands.
"""

import math
from dataclasses import dataclass

from artifacts.recall.query import Query
from artifacts.recall.ranking import Hit
from artifacts.recall.rarity import UNCOMMON, commonness, surprise

BASE_BAR = 9.0
CHANCE_OVERLAP = 0.55
MAX_OVERLAP_LENGTH = 200
MAX_COUNTED_REPEATS = 3
LENGTH_SMOOTHING = 20  # Or any word at all would be a surprise in a one-line entry.


@dataclass(frozen=True)
class Signal:
    evidence: float
    bar: float

    @property
    def is_clear(self) -> bool:
        return self.evidence >= self.bar


@dataclass(frozen=True)
class Relevance:
    shared: dict[str, float]  # The evidence that each shared term gives.
    prompt: Signal  # All that the prompt shares with the document.
    sentence: Signal  # The one sentence that the document answers best, whatever surrounds it.

    @property
    def is_clear(self) -> bool:
        return self.prompt.is_clear or self.sentence.is_clear


def judge(query: Query, hit: Hit) -> Relevance:
    length = hit.length + LENGTH_SMOOTHING
    shared = {
        term: surprise(term, length) * math.sqrt(min(count, MAX_COUNTED_REPEATS))
        for term, count in hit.counts.items()
    }
    # More text to search, and a longer prompt against a longer document, both breed coincidences.
    corpus_bar = BASE_BAR + math.log(hit.corpus_length)
    uncommon_terms = sum(commonness(term) < UNCOMMON for term in query.terms)
    overlap_bar = CHANCE_OVERLAP * math.sqrt(uncommon_terms * min(hit.length, MAX_OVERLAP_LENGTH))
    best_sentence = max(_sentence_evidence(sentence, shared, length) for sentence in query.sentences)
    return Relevance(
        shared=shared,
        prompt=Signal(sum(shared.values()), max(corpus_bar, overlap_bar)),
        sentence=Signal(best_sentence, corpus_bar / 2),
    )


def _sentence_evidence(sentence: frozenset[str], shared: dict[str, float], length: int) -> float:
    """The sentence's evidence, scaled by how much of what it says the document holds."""
    if not (matched := sentence & shared.keys()):
        return 0
    coverage = sum(surprise(term, length) for term in matched) / sum(
        surprise(term, length) for term in sentence
    )
    return coverage * sum(shared[term] for term in matched)
