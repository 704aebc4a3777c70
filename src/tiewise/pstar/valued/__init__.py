"""ERGMs of ties that have values: the model, its fit, and what only values need."""
