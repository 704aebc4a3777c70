from dataclasses import dataclass

import numpy as np
import pytest

import tiewise as tw
from tiewise.checks.gof.behaviour import BehaviourCounts
from tiewise.network import Couples
from tiewise.network.behaviour import autocorrelation
from tools import simulated_pupils


def dense(x, values):
    """Moran's I and Geary's c as textbooks write them."""
    known = ~np.isnan(values)
    x, z, n = x[np.ix_(known, known)], values[known] - values[known].mean(), known.sum()
    geary = (n - 1) * np.sum(x * (z[:, None] - z) ** 2) / (2 * x.sum() * z @ z)
    return n * z @ x @ z / (x.sum() * z @ z), geary


@dataclass
class Coevolving:
    """As much of a model of ties and behaviour as the counts ask for."""

    network: tw.Network
    modelled_waves, modelled_relations, temporal = (1, 2), (0,), True

    def modelled_actors(self, wave):
        return ~self.network.absent[wave]

    def behaviours(self, network):
        return {"drinking": network.attribute("drinking").values}


def test_a_draw_is_counted_on_its_own_ties_where_the_data_have_values():
    data = tw.example("simulated_pupils")
    seen = data.attributes["drinking"].values.copy()
    drawn = np.random.default_rng(1).integers(1, 6, seen.shape).astype(float)
    seen[1, :5] = seen[2, 5:8] = np.nan
    draw = data.with_attribute("drinking", drawn).with_ties({(2, 0): data.tie_couples(0)})
    counts = BehaviourCounts(Coevolving(data.with_attribute("drinking", seen)))
    counts.add([draw], set(counts.families))
    found = {statistic.family: values[1, 0] for _, statistic, values in counts}
    x, last = data.to_matrix(wave=1).to_numpy(), np.where(np.isnan(seen[2]), np.nan, drawn[2])
    change, degrees = last - seen[1], np.minimum(x.sum(axis=1), 8)
    assert found["behaviour"].tolist() == [np.sum(last == level) for level in range(1, 6)]
    kinds = change <= -2, change == -1, change == 0, change == 1, change >= 2
    assert found["behaviour_changes"].tolist() == [*map(np.sum, kinds)]
    assert found["behaviour_by_degree"].tolist() == [np.nansum(last[degrees == d] - 1) for d in range(9)]
    np.testing.assert_allclose(found["autocorrelation"], dense(x, last))


def test_differences_between_groups_are_no_autocorrelation():
    ties, group = Couples(np.array([0, 1, 3, 4]), np.array([1, 2, 4, 5])), np.repeat([0, 1], 3)
    values = np.array([1.0, 2, 4, 3, 1, 2])
    assert autocorrelation(values + 9 * group, ties, group) == pytest.approx(
        autocorrelation(values, ties, group)
    )
    assert np.isnan(autocorrelation(0.1 + group, ties, group)).all()


@pytest.mark.parametrize("directed", [True, False])
def test_describe_gives_changes_and_autocorrelation(directed):
    data = tw.example("simulated_pupils")
    data = data if directed else data.undirected()
    values, row = data.attributes["drinking"].values, tw.describe(data).behaviour.iloc[2]
    assert (
        row[["down", "same", "up"]].tolist()
        == np.bincount(np.sign(values[2] - values[1]).astype(int) + 1).tolist()
    )
    assert row[["moran_i", "geary_c"]].tolist() == pytest.approx(
        dense(data.to_matrix(wave=3).to_numpy(), values[2])
    )
    assert "moran_i" in str(tw.describe(data))


def test_the_example_is_what_its_script_makes():
    for name, table in zip(("nodes", "ties"), simulated_pupils.panel(), strict=True):
        assert (simulated_pupils.FOLDER / f"{name}.csv").read_text() == table.to_csv(
            index=False, lineterminator="\n"
        )
