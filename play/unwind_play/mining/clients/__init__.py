"""The calls with which tests make requests."""
