description: Tests of the migrations, the tables, the guards and the error envelope
for: service
files:
  - {path: tests/conftest.py, template: conftest.py.jinja}
  - {path: tests/test_database.py, template: test_database.py.jinja}
  - {path: tests/test_routes.py, template: test_routes.py.jinja}
