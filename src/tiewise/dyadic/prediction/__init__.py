"""What follows a fit: probabilities, marginal effects, simulations and forecasts."""
