"""Markov chains of networks, and the draws, panels and forecasts that they give."""
