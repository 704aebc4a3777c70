"""Terms of ties that have values. They have a registry of their own, since some share binary terms' names."""
