"""The keys under which a limit is written."""

LIMIT_KEYS = ("min", "max", "better_by", "no_worse_than")

OPPOSITE_MARGINS = {"better_by": "no_worse_than", "no_worse_than": "better_by"}
"""A margin has no sign, so beyond zero its opposite key takes over."""
