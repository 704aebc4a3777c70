"""Score tests of the terms that a fitted model lacks."""
