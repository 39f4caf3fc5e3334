"""YAML to validated models, with positions."""
