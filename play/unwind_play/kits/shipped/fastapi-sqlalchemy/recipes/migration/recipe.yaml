description: Alembic's settings, and the migration that creates the tables
for: service
files:
  - {path: alembic.ini, template: alembic.ini.jinja}
  - {path: migrations/env.py, template: env.py.jinja}
  - {path: migrations/script.py.mako, template: script.py.mako.jinja}
  - {path: migrations/versions/0001_initial.py, template: initial.py.jinja}
