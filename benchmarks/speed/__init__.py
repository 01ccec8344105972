"""Measure time and memory against parsing alone and against a peer. `docs/speed.md` gives the method."""
