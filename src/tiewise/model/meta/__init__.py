"""The two-stage meta-analysis of groups that were fitted apart."""
