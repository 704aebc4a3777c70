"""Tables of ties: lists, matrices and survey exports."""
