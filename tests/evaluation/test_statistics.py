from random import Random

import pytest

from evaluation.report.statistics import krippendorff_alpha, sign_flip_interval


@pytest.mark.parametrize("size", [0, 1, 5])
def test_too_few_pairs_have_no_interval_however_well_they_agree(size):
    assert sign_flip_interval([1] * size, 0.95) is None


def test_six_pairs_give_their_range():
    assert sign_flip_interval([2, -1, 0, 1, 1, 3], 0.95) == (-1, 3)


def test_a_sampled_interval_is_repeatable_and_near_the_normal_one():
    differences = [0, 2] * 20
    interval = sign_flip_interval(differences, 0.95)
    assert interval == sign_flip_interval(differences[::-1], 0.95)
    assert interval == pytest.approx((0.68, 1.32), abs=0.03)


def test_equally_good_arms_seldom_seem_to_differ():
    chance = Random(1)
    trials = [[chance.randint(1, 5) - chance.randint(1, 5) for _ in range(8)] for _ in range(300)]
    intervals = [sign_flip_interval(differences, 0.95) for differences in trials]
    assert sum(not low <= 0 <= high for low, high in intervals) <= 15


def test_agreement():
    assert krippendorff_alpha([[1, 1], [5, 5], [3]]) == 1
    # Observed disagreement is 1/2, and 11/6 is expected by chance.
    assert krippendorff_alpha([[1, 2], [3, 3]]) == pytest.approx(1 - (1 / 2) / (11 / 6))
    assert krippendorff_alpha([[3, 3], [4]]) is None
