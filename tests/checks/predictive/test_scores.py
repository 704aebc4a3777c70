import numpy as np
import pytest

from tests.checks.toys import Coins, network_of, random_matrix
from tiewise.checks.predictive.scores import curve, scores
from tiewise.errors import DataError

SIZE = 15
OFF_DIAGONAL = ~np.eye(SIZE, dtype=bool)


def waves(directed=True):
    rng = np.random.default_rng(0)
    first = random_matrix(rng, SIZE, 0.3, directed)
    return [first ^ random_matrix(rng, SIZE, 0.1, directed) for _ in range(4)]


def by_definition(probability, tie):
    gaps = probability[tie][:, None] - probability[~tie]
    precisions = [tie[probability >= threshold].mean() for threshold in probability[tie]]
    return [np.mean((gaps > 0) + (gaps == 0) / 2), np.mean(precisions), np.mean((tie - probability) ** 2)]


def test_the_curve_treats_equal_probabilities_as_one_step():
    points = curve(np.array([0.9, 0.3, 0.1 + 0.2, 0.1]), np.array([1, 1, 0, 0]), np.array([1, 1, 1, 3]))
    assert points["false_positive_rate"].tolist() == [0, 0, 0.25, 1]
    assert points["recall"].tolist() == [0, 0.5, 1, 1]
    assert points["precision"].tolist() == [1, 1, 2 / 3, 1 / 3]


def test_in_sample_scores_follow_their_definitions():
    x, y, *_ = waves()
    summary = scores(Coins(network_of([x, y])), (0.1, 0.7)).summary
    tie, before = y[OFF_DIAGONAL], x[OFF_DIAGONAL]
    assert summary.loc["model"].tolist() == pytest.approx(by_definition(0.1 + 0.6 * before, tie))
    assert summary.loc["previous wave"].tolist() == pytest.approx(by_definition(1.0 * before, tie))
    assert summary.loc["chance"].tolist() == pytest.approx([0.5, tie.mean(), tie.var()])


@pytest.mark.parametrize("directed", [True, False])
def test_a_held_out_wave_joins_by_id_and_scores_known_couples_only(directed):
    x, y, z, _ = waves(directed)
    missing = random_matrix(np.random.default_rng(9), SIZE, 0.2, directed)
    ids = [f"a{i}" for i in range(SIZE - 1)] + ["newcomer"]
    absent = np.arange(SIZE) == 3
    later = network_of(
        [(z & ~missing)[::-1, ::-1]], directed, [missing[::-1, ::-1]], [absent[::-1]], ids=ids[::-1]
    )
    result = scores(Coins(network_of([x, y], directed)), (0, 1), later, n=3, seed=1)
    both = ~absent & (np.arange(SIZE) < SIZE - 1)
    known = np.outer(both, both) & ~missing & (OFF_DIAGONAL if directed else np.triu(OFF_DIAGONAL))
    assert (result.couples, result.ties) == (known.sum(), z[known].sum())
    assert result.summary.loc["model"].tolist() == pytest.approx(by_definition(1.0 * y[known], z[known]))


def test_a_later_wave_is_forecast_that_many_steps_ahead():
    matrices = waves()
    model, flips = Coins(network_of(matrices[:2])), (1, 0)
    for wave, predicted in ((None, ~matrices[1]), (4, matrices[1])):
        result = scores(model, flips, network_of(matrices), wave=wave, n=2, seed=1)
        expected = by_definition(1.0 * predicted[OFF_DIAGONAL], matrices[(wave or 3) - 1][OFF_DIAGONAL])
        assert result.summary.loc["model"].tolist() == pytest.approx(expected)


def test_a_model_of_one_wave_predicts_the_next_by_its_tie_probabilities():
    x, y, *_ = waves()
    summary = scores(Coins(network_of([x])), (0.3, 0), network_of([x, y])).summary
    assert summary.loc["model", "brier"] == pytest.approx(np.mean((y[OFF_DIAGONAL] - 0.3) ** 2))


@pytest.mark.parametrize(
    ("held_out", "wave", "message"),
    [
        (network_of(waves()[:2]), None, "no wave after 2"),
        (network_of(waves()[1:2], waves=[2]), None, "not held out"),
        (network_of(waves()), 2, "which are 3 and 4"),
        (network_of(waves(False), False), None, "directed"),
        (network_of(waves(), ids=[str(i) for i in range(SIZE)]), None, "no two actors"),
        (network_of([np.zeros((SIZE, SIZE), bool)]), None, "0 of 210 pairs"),
    ],
)
def test_what_cannot_be_scored_is_refused(held_out, wave, message):
    with pytest.raises(DataError, match=message):
        scores(Coins(network_of(waves()[:2])), (0.1, 0.7), held_out, wave=wave, n=2)
