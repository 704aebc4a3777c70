"""The effects: what an actor's objective function and rates are made of. Importing them registers them."""

from tiewise.actor_oriented.effects import behaviours, covariates, degrees, operators, rates, triads

__all__ = ["behaviours", "covariates", "degrees", "operators", "rates", "triads"]
