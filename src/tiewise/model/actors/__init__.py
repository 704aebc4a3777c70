"""What p2 and an ERGM with actor effects have in common."""
