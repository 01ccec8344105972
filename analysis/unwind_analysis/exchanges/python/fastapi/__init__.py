"""FastAPI: parameters and dependencies from signatures, and the responses that a route declares."""
