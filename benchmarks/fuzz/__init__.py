"""Damage every fixture, and send each damaged file through every request of the language server."""
