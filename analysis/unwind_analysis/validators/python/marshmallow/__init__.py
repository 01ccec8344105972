"""Marshmallow 3 and 4, with marshmallow-sqlalchemy and Flask-Marshmallow."""
