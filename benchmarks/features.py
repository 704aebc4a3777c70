"""The other features of p* models, beside ergmx where it has them: `python -m benchmarks.features`."""

import sys
import warnings
from functools import partial

import numpy as np

import tiewise as tw
from benchmarks.fits import EACH
from benchmarks.harness import (
    CLASSES,
    SEPARABLE,
    Scoreboard,
    apart,
    available,
    effective_draws,
    graphs,
    measure,
    peer_package,
    precision,
    reference_cases,
    school,
)
from tests.datasets import load
from tiewise.model.diagnostics import effective_size

ergmx = peer_package("ergmx")

CLOSURE = "edges + mutual + gwesp(0.25, fixed=TRUE)"
DRAWS = 1000


def warm(job):
    job()
    return measure(job)


def same_fit(board, name, ours, theirs, target=EACH, tolerance=0.3):
    if board.wants(name):
        own, peer = warm(ours), measure(theirs)
        gap = apart(own.result, peer.result.params)
        board.beside(
            name,
            own,
            peer,
            target,
            f"| {gap:.3f} SE apart, error {precision(own.result):.3f} SE",
            gap < tolerance,
        )


def class_with_gaps():
    if available("knecht", "Unobserved ties are those of two of Sampson's monks instead"):
        return load("knecht").select(waves=2)
    ties = tw.example("sampson").select(relation="like", min_value=1).to_matrix(wave=3).astype(float)
    ties.iloc[:2] = np.nan
    return tw.read(ties, directed=True)


def several_classes(seed):
    if available("polish_classes", "The groups are simulated instead"):
        return load("polish_classes", groups="group")
    nodes = school(250, seed)[0].nodes
    roster = tw.read([], nodes=nodes, groups="class", directed=True)
    return tw.simulate(roster, CLOSURE + ' + nodematch("sex")', [-3, 1.5, 0.3, 0.5], seed=seed)[0]


def estimators(board):
    seed, quick = board.seed, {"seed": board.seed, "eval_loglik": False}
    for actors in (20_000, 1500):
        roster, truth = school(actors, seed)
        (network,) = tw.simulate(roster, CLASSES, truth, seed=seed)
        (graph,) = graphs(network)
        if board.wants(name := f"statistics, {actors:,} actors"):
            own = warm(partial(tw.statistics, network, CLASSES))
            peer = warm(partial(ergmx.summary_stats, graph, CLASSES))
            board.beside(name, own, peer, 2, "", np.allclose(own.result, [*peer.result.values()]))
    formula = 'edges + nodematch("class") + nodefactor("sex")'
    same_fit(
        board,
        "exact fit, 1,500 actors",
        partial(tw.ergm, network, formula),
        partial(ergmx.ergm, graph, formula),
        2,
        0.2,
    )
    if board.wants("pseudolikelihood, 10,000 actors"):
        roster, truth = school(10_000, seed)
        (large,) = tw.simulate(roster, CLASSES, truth, seed=seed)
        theirs = partial(ergmx.ergm, graphs(large)[0], CLASSES, estimate="MPLE", **quick)
        same_fit(
            board,
            "pseudolikelihood, 10,000 actors",
            partial(tw.ergm, large, CLASSES, method="mple"),
            theirs,
            5,
            0.01,
        )

    monks = tw.example("sampson").select(relation="like", waves=3, min_value=1)
    for constraints, formula in (("bd(maxout=4)", CLOSURE), ("odegrees", CLOSURE.removeprefix("edges + "))):
        ours = partial(tw.ergm, monks, formula, constraints=constraints, seed=seed)
        same_fit(
            board,
            f"constraint {constraints}",
            ours,
            partial(ergmx.ergm, graphs(monks)[0], formula, constraints=constraints, **quick),
        )
    pupils = class_with_gaps()
    same_fit(
        board,
        "unobserved ties",
        partial(tw.ergm, pupils, CLOSURE, seed=seed),
        partial(ergmx.ergm, graphs(pupils)[0], CLOSURE, **quick),
    )
    classes = several_classes(seed)
    separate = ergmx.Networks(*(graphs(classes.select(group=name))[0] for name in classes.group_names))
    formula = CLOSURE + ' + nodematch("sex")'
    same_fit(
        board,
        "groups",
        partial(tw.ergm, classes, formula, vary=False, seed=seed),  # the model that ergmx fits
        partial(ergmx.ergm, separate, formula, **quick),
    )
    families = tw.example("florentine")
    layers = ergmx.Layer(
        **{name: graphs(families.select(relation=name))[0] for name in ("marriage", "business")}
    )
    ours = 'Relation(~edges + gwesp(0), "marriage") + Relation(~edges, "business")'
    ours += ' + multiplex(ties=c("marriage", "business"))'
    theirs = (
        "L(~edges + gwesp(0, fixed=TRUE), ~marriage) + L(~edges, ~business) + L(~edges, ~marriage & business)"
    )
    same_fit(
        board,
        "two relations",
        partial(tw.ergm, families, ours, seed=seed),
        partial(ergmx.ergm, layers, theirs, **quick),
    )
    mesa = ergmx.datasets.load("faux.mesa.high")
    formula = 'edges + nodematch("Grade") + nodematch("Race") + gwesp'
    ours = partial(tw.ergm, tw.read(mesa), formula, seed=seed)
    same_fit(
        board, "estimated decay", ours, partial(ergmx.ergm, mesa, formula + "(0.5, fixed=FALSE)", **quick)
    )
    formula = 'edges + nodematch("Grade") + gwesp(0.75, fixed=TRUE)'
    ours = partial(tw.ergm, tw.read(mesa), formula, seed=seed)
    same_fit(board, "taper", partial(ours, taper=2), partial(ergmx.ergm_tapered, mesa, formula, **quick))
    if board.wants("taper, with a search for its width"):
        board.show("taper, with a search for its width", warm(partial(ours, taper=True)))

    boys = tw.example("coleman")
    for errors in ("naive", "sandwich", "bootstrap"):
        if board.wants(name := f"pseudolikelihood, {errors} errors"):
            board.show(
                name, warm(partial(tw.tergm, boys, SEPARABLE, method="mple", errors=errors, seed=seed))
            )


def after_a_fit(board, name, network, formula):
    (graph,), seed = graphs(network), board.seed
    fit = tw.ergm(network, formula, seed=seed)
    coefficients = fit.table["estimate"].to_numpy()

    own = measure(lambda: fit.likelihood)
    bare = measure(lambda: ergmx.ergm(graph, formula, init=coefficients, seed=seed, eval_loglik=False))
    peer = measure(lambda: ergmx.ergm(graph, formula, init=coefficients, seed=seed))
    # Its likelihood costs the difference of the two fits. Cost goes as 1 / error²; put both at our error.
    worth = (peer.result.loglik_se / own.result.mc_error) ** 2
    peer.cpu, peer.wall = (peer.cpu - bare.cpu) * worth, (peer.wall - bare.wall) * worth
    gap, error = (
        abs(own.result.value - peer.result.loglik),
        np.hypot(own.result.mc_error, peer.result.loglik_se),
    )
    facts = f"| {own.result.value:.2f} ± {own.result.mc_error:.2f}"
    facts += f" and {peer.result.loglik:.2f} ± {peer.result.loglik_se:.2f}"
    board.beside(f"log-likelihood, {name}", own, peer, 5, facts, gap < 4 * error)

    own = measure(lambda: fit.simulate(DRAWS, seed=seed))
    peer = measure(
        lambda: ergmx.simulate(
            graph, formula, coefficients, DRAWS, seed=seed, output="stats", interval=32_768
        )
    )
    ours = np.vstack([fit.model.statistics(draw) for draw in own.result])
    sizes = effective_draws(ours), effective_size(np.asarray(peer.result, float)[None]).min()
    peer.cpu, peer.wall = (seconds * sizes[0] / sizes[1] for seconds in (peer.cpu, peer.wall))
    board.beside(f"simulation, {name}", own, peer, 5, f"| effective sizes {sizes[0]:.0f} and {sizes[1]:.0f}")

    if len(network.actors) < 1000:
        own, our_noise = predictions(lambda seed: fit.predict(seed=seed)["probability"], seed)
        theirs = partial(ergmx.predict, graph, formula, coefficients, conditional=False, nsim=1000)
        peer, their_noise = predictions(lambda seed: theirs(seed=seed).p, seed)
        peer.cpu, peer.wall = (seconds * (their_noise / our_noise) ** 2 for seconds in (peer.cpu, peer.wall))
        board.beside(f"prediction, {name}", own, peer, 2, f"| errors {our_noise:.4f} and {their_noise:.4f}")


def predictions(job, seed):
    """The cost of tie probabilities, and their root mean square Monte Carlo error."""
    cost = measure(job, [seed])
    return cost, np.sqrt(np.mean((np.asarray(cost.result) - np.asarray(job(seed + 1))) ** 2) / 2)


def main():
    warnings.simplefilter("ignore", ergmx.ErgmDifferenceWarning)
    board = Scoreboard(__doc__)
    estimators(board)

    def wanted(name):
        return name in ("faux.mesa.high", "faux.magnolia.high") and board.wants(f"after a fit, {name}")

    for name, network, formula in reference_cases(wanted):
        after_a_fit(board, name.split(".")[1], network, formula)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
