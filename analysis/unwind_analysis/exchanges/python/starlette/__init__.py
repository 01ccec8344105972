"""Starlette: its request, responses, middleware and error handlers. FastAPI builds on them."""
