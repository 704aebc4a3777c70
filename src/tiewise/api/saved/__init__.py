"""Saved fits: the archive, and the migration of earlier formats."""
