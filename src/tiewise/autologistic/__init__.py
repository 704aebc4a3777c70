"""Autologistic actor attribute models: a binary outcome of the actors, on a network that is given."""
