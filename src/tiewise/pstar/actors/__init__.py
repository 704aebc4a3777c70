"""ERGMs in which each actor has random effects on its ties, as in p2."""
