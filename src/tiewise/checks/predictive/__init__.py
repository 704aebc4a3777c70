"""Predicted ties, forecasts and their scores."""
