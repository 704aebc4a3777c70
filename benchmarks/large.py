"""Large sparse networks, which no peer fits: `python -m benchmarks.large`."""

import sys

import numpy as np

import tiewise as tw
from benchmarks.harness import CLASSES, Scoreboard, apart, available, measure, precision, school
from tests.datasets import load

MESSAGES = "Form(~edges + mutual + gwidegree(0.5) + gwodegree(0.5) + gwesp(0.25)) + Persist(~edges + mutual)"
MOST_MEGABYTES, MILLION_MEGABYTES, MILLION_SECONDS = 4096, 12 * 1024, 1800


def classes(board, name, formula, extra, allowance):
    roster, truth = school(100_000, board.seed)
    truth += extra
    drawn = measure(lambda: tw.simulate(roster, formula, truth, seed=board.seed)[0])
    counted = measure(lambda: tw.statistics(drawn.result, formula))
    ties, _, in_class, *_ = counted.result
    facts = f"{ties / 1e5:.2f} ties each, {in_class / ties:.0%} in class"
    board.show(f"{name}: simulation", drawn, facts, met=drawn.wall < 60 * allowance)
    board.show(f"{name}: statistics", counted)
    for method, seconds in (("mple", 20), ("mle", 60)):
        fit = fitted(board, name, drawn.result, formula, method, truth, seconds * allowance, MOST_MEGABYTES)
    cost = measure(lambda: fit.gof(seed=board.seed))
    board.show(f"{name}: goodness of fit", cost, met=cost.wall < 60 * allowance)


def fitted(board, name, network, formula, method, truth, seconds, megabytes):
    cost = measure(lambda: tw.ergm(network, formula, method=method, seed=board.seed))
    gap, error = apart(cost.result, truth), precision(cost.result)
    met = cost.wall < seconds and cost.megabytes < megabytes and gap < 4 and error <= 0.05
    board.show(
        f"{name}: {method}", cost, f"at most {gap:.1f} SE from the truth, error {error:.3f} SE", met=met
    )
    return cost.result


def million(board, name="1,000,000 in classes"):
    roster, truth = school(1_000_000, board.seed)
    drawn = measure(lambda: tw.simulate(roster, CLASSES, truth, seed=board.seed)[0])
    board.show(f"{name}: simulation", drawn, met=drawn.megabytes < MILLION_MEGABYTES)
    fitted(board, name, drawn.result, CLASSES, "mle", truth, MILLION_SECONDS, MILLION_MEGABYTES)


def main():
    board = Scoreboard(__doc__, ("--million", "also fit a million actors, which can take half an hour"))
    roster, truth = school(100, board.seed)
    small = tw.simulate(roster, CLASSES, truth, seed=board.seed)[0]
    tw.ergm(small, CLASSES + ' + absdiff("score") + gwidegree(0.5)', precision=0.3).gof(seed=board.seed)
    if board.wants("ucirvine") and available("ucirvine"):
        network = load("ucirvine").select(waves=[3, 4], min_value=1)
        cost = measure(lambda: tw.tergm(network, MESSAGES, seed=board.seed))
        board.show(
            "ucirvine, waves 3 and 4", cost, f"error {precision(cost.result):.3f} SE", met=cost.wall < 60
        )
    if board.wants("cores"):
        roster, truth = school(2000, board.seed)
        (network,) = tw.simulate(roster, CLASSES, truth, seed=board.seed)
        one, two = (measure(lambda n=n: tw.ergm(network, CLASSES, n_jobs=n, seed=board.seed)) for n in (1, 2))
        same = np.array_equal(one.result.estimate.values, two.result.estimate.values)
        facts = f"{one.wall:.2f} s and {two.wall:.2f} s: {one.wall / two.wall:.2f} times"
        board.show("one core and two cores", facts, met=same and one.wall > 1.7 * two.wall)
    if board.wants("classes"):
        classes(board, "100,000 in classes", CLASSES, [], 1)
    if board.wants("absdiff"):
        classes(board, "with absdiff", CLASSES + ' + absdiff("score")', [-0.1], 2)
    if board.options.million:
        million(board)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
