"""What `compare` finds out about several models, beyond their own results."""
