"""Acceptance criteria for models, from several teams at once."""
