"""A result to signatures, and back."""
