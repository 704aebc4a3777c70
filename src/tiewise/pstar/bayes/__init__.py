"""Posteriors of static and temporal ERGMs."""
