"""Writes a way out, or what a meeting agreed, into the spec files."""
