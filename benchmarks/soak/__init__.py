"""A day of editing in minutes, through the real server. `docs/measurements.md` gives the method."""
