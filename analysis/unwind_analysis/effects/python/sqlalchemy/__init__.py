"""SQLAlchemy, Flask-SQLAlchemy and SQLModel: queries, statements and the unit of work."""
