"""Stochastic actor-oriented models of ties and behaviours that change together."""
