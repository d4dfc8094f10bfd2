"""The soak test: every kind of work at once, for a long time."""
