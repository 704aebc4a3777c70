"""Monte Carlo maximum likelihood, and the log-likelihood by path sampling."""
