"""Maps recipe titles to dishes. Start at `matcher`."""
