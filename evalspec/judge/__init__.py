"""Criteria to statuses, at one setting or all."""
