"""Pydantic 1 and 2, and SQLModel's classes as validators."""
