"""SQLAlchemy, with Flask-SQLAlchemy and SQLModel, which declare its tables in their own ways.

Each class or `Table` is first read on its own, as a `Mapping`. Keys and relationships name other tables, so
they are resolved only when all are known.
"""
