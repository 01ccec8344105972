description: Structural, property-based and stateful tests, and the plan that they run
for: service
files:
  - {path: tests/suites/plan.json, template: plan.json.jinja}
  - {path: tests/suites/ruff.toml, template: ruff.toml.jinja}
  - {path: tests/suites/__init__.py, template: package.py.jinja}
  - {path: tests/suites/conftest.py, template: conftest.py.jinja}
  - {path: tests/suites/plan.py, template: plan.py.jinja}
  - {path: tests/suites/values.py, template: values.py.jinja}
  - {path: tests/suites/rows.py, template: rows.py.jinja}
  - {path: tests/suites/service.py, template: service.py.jinja}
  - {path: tests/suites/test_structure.py, template: test_structure.py.jinja}
  - {path: tests/suites/test_properties.py, template: test_properties.py.jinja}
  - {path: tests/suites/test_stateful.py, template: test_stateful.py.jinja}
