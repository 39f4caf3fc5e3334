"""Which criteria are met at which settings, to conflicts and settlements."""
