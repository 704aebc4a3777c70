import json

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from studies.calibration.dyadic_models import Dyadic
from studies.calibration.surveys import Survey
from tiewise.cli import main

SEX, HOMOPHILY = 'nodematch("sex")', "density.nodematch.sex"
QUICK = {"ess": 100, "chains": 2, "n_jobs": 1, "seed": 1}


def surveyed(family, size=40, blank=0.25, **fields):
    """The same ties with every actor's sex, and with blanks."""
    model, directed = Dyadic(family, -2, variances=(0.3, 0.3, 0)), family != "b2"
    return [
        model.draw(Survey((size,), blank=share, directed=directed, **fields), np.random.default_rng(1))[0]
        for share in (0, blank)
    ]


def tables_for(net, number=5):
    random, nodes = np.random.default_rng(0), net.nodes[["id", "sex"]]
    guesses = (pd.Series(random.choice(["F", "M"], len(nodes))) for _ in range(number))
    return [nodes.assign(sex=nodes["sex"].fillna(guess)).sample(frac=1, random_state=1) for guess in guesses]


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("ergm", {"formula": f"edges + mutual + {SEX}"}),
        ("p1", {"density": SEX}),
        ("p2", {"density": SEX, "method": "laplace"}),
    ],
)
def test_own_tables_are_pooled_by_rubins_rules(family, options, tmp_path):
    function = getattr(tw, family)
    _, net = surveyed("p2", 30)
    tables = tables_for(net)
    own = [function(net.with_attribute("sex", x.set_index("id")["sex"]), **options).table for x in tables]
    estimates, errors = (pd.concat([x[column] for x in own], axis=1) for column in ("estimate", "std_error"))
    fit = function(net, imputations=tables, **options)
    assert np.allclose(fit.table["estimate"], estimates.mean(axis=1))
    assert np.allclose(fit.table["std_error"] ** 2, (errors**2).mean(axis=1) + 1.2 * estimates.var(axis=1))
    assert "Taken from 5 tables of imputations: 8 missing values of sex" in str(fit)
    fit.save(tmp_path / "fit")
    assert tw.load(tmp_path / "fit").table.equals(fit.table)
    with pytest.raises(tw.TiewiseError, match="imputations"):
        _ = fit.aic
    if family != "ergm":
        effect, row = fit.marginal_effects().iloc[0], fit.table.loc[HOMOPHILY]
        assert effect["effect"] / effect["std_error"] == pytest.approx(row.estimate / row.std_error, rel=0.1)


def test_posteriors_are_mixed(tmp_path):
    _, net = surveyed("p2", 30)
    tables = tables_for(net)
    fit = tw.p2(net, density=SEX, imputations=tables, **QUICK)
    laplace = tw.p2(net, density=SEX, imputations=tables, method="laplace").table.loc[HOMOPHILY]
    drawn = fit.draws[HOMOPHILY]
    assert drawn.mean() == pytest.approx(laplace["estimate"], abs=0.25 * laplace["std_error"])
    assert drawn.std() == pytest.approx(laplace["std_error"], rel=0.15)
    fit.save(tmp_path / "fit")
    loaded = tw.load(tmp_path / "fit")
    assert loaded.table.equals(fit.table)
    assert (
        loaded.model.kept_draws(loaded.estimate).shape[:2] == loaded.estimate.arrays["parameters"].shape[:2]
    )
    assert np.mean([len(x.ties) for x in loaded.simulate(20, seed=1)]) == pytest.approx(
        len(net.ties), rel=0.1
    )
    with pytest.raises(tw.TiewiseError, match="no single likelihood"):
        fit.loo()


@pytest.mark.parametrize("family", ["p2", "j2", "b2"])
def test_drawn_attributes_keep_the_homophily(family):
    """Guesses that ignore the ties would leave about half of it."""
    whole, net = surveyed(family, 80, silent=0.1)
    options = {"density": SEX, "actor" if family == "b2" else "sender": "sex", "method": "laplace", "seed": 1}
    function = getattr(tw, family)
    with pytest.raises(tw.DataError, match="imputations=20"):
        function(net, **options)
    fit, complete = function(net, imputations=5, n_jobs=1, **options), function(whole, **options)
    row = complete.table.loc[HOMOPHILY]
    assert fit.table.loc[HOMOPHILY, "estimate"] == pytest.approx(row["estimate"], abs=1.5 * row["std_error"])
    assert "Imputed 5 times: 20 missing values of sex" in str(fit)
    assert function(whole, imputations=5, **options).table.equals(complete.table)


def test_a_long_file_of_mice_serves_the_command(tmp_path, capsys):
    _, net = surveyed("p2", 30)
    tables = tables_for(net)
    long = pd.concat([net.nodes[["id", "sex"]], *tables], keys=range(6), names=[".imp", ".id"]).reset_index()
    long.rename(columns={"id": "pupil"}).to_csv(tmp_path / "mice.csv", na_rep="NA")
    tw.write(net, tmp_path / "data")
    words = ["p1", str(tmp_path / "data"), "--density", SEX, "--format", "json", "--imputations"]
    for typed, given in [(str(tmp_path / "mice.csv"), tables), ("5", 5)]:
        assert not main([*words, typed, "--seed", "1"])
        found = json.loads(capsys.readouterr().out)["table"][HOMOPHILY]["estimate"]
        assert found == pytest.approx(
            tw.p1(net, density=SEX, imputations=given, seed=1).table.estimate[HOMOPHILY]
        )


def test_a_changing_attribute_comes_wide_or_long():
    _, net = surveyed("p2", 20, waves=2)
    random = np.random.default_rng(0)
    known = random.normal(size=(2, 20))
    blank = random.random(known.shape) < 0.2
    net = net.with_attribute("habit", np.where(blank, np.nan, known))
    completed = [np.where(blank, random.normal(size=known.shape), known) for _ in range(5)]
    wide = [pd.DataFrame({"id": net.ids, "habit_1": x[0], "habit_2": x[1]}) for x in completed]
    long = [
        pd.DataFrame({"id": net.ids * 2, "wave": np.repeat([1, 2], 20), "habit": x.ravel()})
        for x in completed
    ]
    formula = 'edges + memory + absdiff("habit")'
    own = [tw.tergm(net.with_attribute("habit", x), formula, lag=1).table["estimate"] for x in completed]
    for tables in (wide, long):
        assert np.allclose(
            tw.tergm(net, formula, lag=1, imputations=tables).table["estimate"], np.mean(own, 0)
        )
    fit = tw.p1(net, density='memory + absdiff("habit")', lag=1, imputations=5, seed=1)
    assert f"{blank[0].sum()} missing values of habit" in str(fit)


def test_tables_that_do_not_complete_the_data_are_refused():
    whole, net = surveyed("p2", 30)
    tables = tables_for(net)
    cases = {
        "the tables hold 4": (net, tables[:4]),
        "lists every actor": (net, [x[1:] for x in tables]),
        "but the data have": (net, [x.assign(sex=x["sex"].str.lower()) for x in tables]),
        "another of its rows": (net, pd.concat(tables)),
        "fills no blank": (whole, tables),
        "no file": (net, "mice.csv"),
    }
    for message, (data, given) in cases.items():
        with pytest.raises(tw.DataError, match=message):
            tw.p1(data, density=SEX, imputations=given)
