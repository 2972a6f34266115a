"""BM25 over the full-text index, with work bounded however large the corpus is."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db import connection

from artifacts.models import Revision, Scope
from artifacts.recall.corpus import DOCUMENTS, TOTAL_LENGTH, Corpus
from artifacts.recall.query import Query
from artifacts.recall.rarity import commonness

SATURATION = 0.9  # BM25's k1.
LENGTH_DISCOUNT = 0.7  # BM25's b.
MAX_RANKED_TERMS = 64
# Documents are ranked if they hold one of the weightiest terms, as many terms as it takes to find this many.
SHORTLIST = 200
# The last of those terms may be in every document, so only this many of its documents are read.
MAX_OVERFLOW = 1500

READ_TALLIES = """
    SELECT corpus, term, sum(count)::bigint FROM artifacts_termtally
    WHERE corpus = ANY(%s::text[]) AND term = ANY(%s::text[])
    GROUP BY corpus, term HAVING sum(count) > 0
"""
# Marking the query's lexemes and filtering on the mark is the quick way to intersect with a tsvector.
RANK = """
    WITH shortlist AS (
        SELECT revision_id, length, lexemes FROM artifacts_searchdocument
        WHERE scope_id = %(scope)s AND lexemes @@ %(within_shortlist)s::tsquery
        UNION ALL (
            SELECT revision_id, length, lexemes FROM artifacts_searchdocument
            WHERE scope_id = %(scope)s AND lexemes @@ %(overflow)s::tsquery
            LIMIT %(max_overflow)s
        )
    ), matches AS MATERIALIZED (
        SELECT revision_id, length, ts_filter(setweight(lexemes, 'A', %(lexemes)s::text[]), '{A}') AS matched
        FROM shortlist
    ), best AS (
        SELECT *, (
            SELECT sum(
                (%(weights)s::float8[])[array_position(%(lexemes)s::text[], lexeme)]
                * positions[1] / (positions[1] + %(base)s::float8 + %(per_term)s::float8 * length)
            )
            FROM unnest(matched)
        ) AS score
        FROM matches ORDER BY score DESC, revision_id DESC LIMIT %(limit)s
    )
    SELECT revision.*, score, length,
        (SELECT json_object_agg(lexeme, positions[1]) FROM unnest(matched)) AS counts
    FROM best, LATERAL (SELECT * FROM artifacts_revision WHERE id = revision_id LIMIT 1) AS revision
    ORDER BY score DESC, revision_id DESC
"""


@dataclass(frozen=True)
class Hit:
    revision: Revision
    score: float
    counts: Mapping[str, int]  # How often the document holds each term that it shares with the query.
    length: int
    corpus_length: int


def rank(scope: Scope, query: Query, limits: Mapping[str, int]) -> dict[str, list[Hit]]:
    """The best documents of each family in `limits`, best first."""
    corpora = [Corpus(scope.pk, family) for family in limits]
    tallies = _read_tallies(corpora, query)
    return {
        corpus.family: _rank_corpus(corpus, tallies[corpus.tag], limits[corpus.family]) for corpus in corpora
    }


def _read_tallies(corpora: Iterable[Corpus], query: Query) -> dict[str, dict[str, int]]:
    tallies: dict[str, dict[str, int]] = {corpus.tag: {} for corpus in corpora}
    if query.terms:
        with connection.cursor() as cursor:
            cursor.execute(READ_TALLIES, [list(tallies), [DOCUMENTS, TOTAL_LENGTH, *query.terms]])
            for tag, term, count in cursor.fetchall():
                tallies[tag][term] = count
    return tallies


def _rank_corpus(corpus: Corpus, tallies: dict[str, int], limit: int) -> list[Hit]:
    documents, total_length = tallies.pop(DOCUMENTS, 0), tallies.pop(TOTAL_LENGTH, 0)
    if not tallies:
        return []
    weights = {term: _weight(term, holders, documents) for term, holders in tallies.items()}
    terms = sorted(weights, key=lambda term: (-weights[term], term))[:MAX_RANKED_TERMS]
    *within, last = _shortlist_terms(terms, tallies, max(SHORTLIST, limit))
    within_shortlist, overflow = corpus.tsquery(within), corpus.tsquery([last])
    parameters = {
        "scope": corpus.scope_id,
        "within_shortlist": within_shortlist or None,
        "overflow": f"{overflow} & !({within_shortlist})" if within else overflow,
        "max_overflow": MAX_OVERFLOW,
        "lexemes": [corpus.lexeme(term) for term in terms],
        "weights": [weights[term] * (SATURATION + 1) for term in terms],
        "base": SATURATION * (1 - LENGTH_DISCOUNT),
        "per_term": SATURATION * LENGTH_DISCOUNT * documents / total_length,
        "limit": limit,
    }
    return [
        Hit(
            revision=row,
            score=row.score,
            counts={corpus.term(lexeme): count for lexeme, count in row.counts.items()},
            length=row.length,
            corpus_length=total_length,
        )
        for row in Revision.objects.raw(RANK, parameters)
    ]


def _weight(term: str, holders: int, documents: int) -> float:
    """Rarity in the corpus, discounted for words that are common everywhere."""
    in_corpus = math.log(1 + (documents - holders + 0.5) / (holders + 0.5))
    in_general = min(1, (7 - commonness(term)) / 2.2)
    return math.pow(in_corpus, 0.8) * in_general


def _shortlist_terms(terms: list[str], holders: Mapping[str, int], size: int) -> list[str]:
    found = 0
    for taken, term in enumerate(terms, 1):
        found += holders[term]
        if found >= size:
            return terms[:taken]
    return terms
