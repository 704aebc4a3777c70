"""R's terms that tiewise lacks, each with the reason or with the nearest that it has."""

_NOT_A_SUM = (
    "Every step of the sampler would have to know the totals of its terms, and it would not add up over "
    "groups and waves."
)
_CURVED = "Only the decay of the gw terms can be estimated. For a given weighted sum of statistics, use Sum."
_AGES = "It describes durations, for fits by moments. For ties that last, use Persist(~terms) or memory."
_LAYERS = "For several relations, use Relation(~terms, name), multiplex, or labels as in "

LACKING = {
    "Prod": f"{_NOT_A_SUM} For the product of two predictors of a tie, write a:b.",
    "Log": f"{_NOT_A_SUM} For a count that grows ever more slowly, use gwesp, gwdsp or gwdegree.",
    "Exp": f"{_NOT_A_SUM} Use its terms alone.",
    **dict.fromkeys(["Curve", "Parametrise", "Parametrize"], _CURVED),
    **dict.fromkeys(["edge.ages", "EdgeAges", "edgecov.ages", "edges.ageinterval", "mean.age"], _AGES),
    **{f"{name}.mean.age": _AGES for name in ("degree", "degrange", "edgecov", "nodefactor", "nodemix")},
    **{
        f"{prefix}{over}spL": f'{_LAYERS}gwesp(0.5, ties=c("a", "a", "b")).'
        for prefix in ("", "d", "gw", "dgw")
        for over in "edn"
    },
    **dict.fromkeys(["L", "mutualL", "CMBL"], f'{_LAYERS}mutual(ties=c("a", "b")).'),
    "twostarL": f'{_LAYERS}ostar2(ties=c("a", "b")).',
    "geodistdist": "gof() compares the distances. For those of two steps, use nsp or gwnsp.",
    "hammingmix": 'R has dropped it too. Use F(~hamming(x), ~nodematch("a")).',
}
