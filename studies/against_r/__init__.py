"""Random formulas on random networks, counted here and by R's `summary`."""
