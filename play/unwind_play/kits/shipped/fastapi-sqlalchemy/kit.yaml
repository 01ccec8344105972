name: fastapi-sqlalchemy
version: 1.0.0
description: Python with FastAPI, Pydantic, SQLAlchemy and Alembic
spec: ">=1.0 <2"
stack: fastapi
blueprint: service

profile:
  language: python
  framework: fastapi
  orm: sqlalchemy
  validation: pydantic
  testing: pytest
  db: sqlite

profiles:
  postgres:
    db: postgres

commands:
  setup: [python, -m, pip, install, --editable, ".[dev]"]
  check: [python, -m, mypy]
  format: [python, -m, ruff, format]
  migrate: [python, -m, alembic, upgrade, head]
  start: [python, -m, app]
  test: [python, -m, pytest]
  test-contracts: [python, -m, pytest, tests/suites/contracts]
