"""Statistics that hold for a dozen workloads scored on a five-point scale."""

import random
from collections.abc import Sequence
from math import floor
from statistics import fmean, variance

EXACT_UP_TO = 14
RESAMPLES = 2**EXACT_UP_TO - 1
SEED = 0


def sign_flip_interval(differences: Sequence[float], confidence: float) -> tuple[float, float] | None:
    """Every shift that a paired permutation test would not reject, or None if it could reject none.

    If the differences are symmetric about the shift, the means of their non-empty subsets cut the line
    into equally likely pieces (Hartigan's typical values), so the interval drops pieces from both ends.
    Unlike a bootstrap, it does not grow confident on a handful of pairs.
    """
    ordered = sorted(differences)
    means = sorted(
        fmean([value for bit, value in enumerate(ordered) if subset >> bit & 1])
        for subset in _subsets(len(ordered))
    )
    dropped = floor(round((len(means) + 1) * (1 - confidence) / 2, 9))
    return (means[dropped - 1], means[-dropped]) if dropped else None


def _subsets(size: int) -> Sequence[int]:
    """Non-empty subsets as bit masks: all of them, or a seeded sample when they are too many."""
    if size <= EXACT_UP_TO:
        return range(1, 2**size)
    chance = random.Random(SEED)
    return [chance.randrange(1, 2**size) for _ in range(RESAMPLES)]


def krippendorff_alpha(scores_by_item: Sequence[Sequence[int]]) -> float | None:
    """Agreement on an interval scale: 1 is perfect and 0 is chance. None when there is nothing to compare."""
    shared = [scores for scores in scores_by_item if len(scores) > 1]
    everything = [score for scores in shared for score in scores]
    if len(set(everything)) < 2:
        return None
    return 1 - sum(map(_spread, shared)) / _spread(everything)


def _spread(scores: Sequence[int]) -> float:
    return len(scores) * variance(scores)


def mean_or_none(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
