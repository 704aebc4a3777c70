import numpy as np
import pytest

import tiewise as tw


@pytest.mark.parametrize(
    ("formula", "silent", "advised"),
    [("edges + gwesp(0.5)", [2], True), ("edges + gwesp(0.5)", [], False), ("edges + mutual", [2], False)],
)
def test_likelihood_is_advised_only_where_pseudolikelihood_rests_on_guesses(formula, silent, advised):
    ties = tw.example("sampson").select(relation="like", min_value=1, waves=3).to_matrix()
    ties = ties.clip(upper=1).astype(float)
    ties.iloc[silent] = np.nan
    estimate = tw.ergm(tw.read(ties), formula, method="mple").estimate
    assert any('method="mle"' in line for line in estimate.advice) == advised
    assert not any('method="mle"' in note for note in estimate.notes)
