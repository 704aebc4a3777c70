"""What a model needs besides when its ties have values."""
