"""Holes: regions of code that stand for behaviour still to be written, and the ways to fill them."""
