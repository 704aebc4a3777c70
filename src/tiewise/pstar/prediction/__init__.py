"""What a fit says of single ties: probabilities, log-odds and marginal effects."""
