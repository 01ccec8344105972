description: A test for each scenario, and what runs it against the application
for: service
when: scenarios
files:
  - {path: tests/scenarios/test_scenarios.py, template: test_scenarios.py.jinja}
  - {path: tests/scenarios/__init__.py, template: package.py.jinja}
  - {path: tests/scenarios/calling.py, template: calling.py.jinja}
  - {path: tests/scenarios/conftest.py, template: conftest.py.jinja}
  - {path: tests/scenarios/holes.py, template: holes.py.jinja}
  - {path: tests/scenarios/patterns.py, template: patterns.py.jinja}
  - {path: tests/scenarios/running.py, template: running.py.jinja}
  - {path: tests/scenarios/tables.py, template: tables.py.jinja}
