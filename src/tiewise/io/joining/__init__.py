"""Joining ties, rosters and attributes into one Network."""
