"""The likelihood of independent dyads, with its derivatives."""
