description: Tests that hold the service to the Spec's contracts. They build on the suites
for: service
when: has_contracts
files:
  - {path: tests/suites/contracts/plan.json, template: plan.json.jinja}
  - {path: tests/suites/contracts/__init__.py, template: package.py.jinja}
  - {path: tests/suites/contracts/clauses.py, template: clauses.py.jinja}
  - {path: tests/suites/contracts/states.py, template: states.py.jinja}
  - {path: tests/suites/contracts/calls.py, template: calls.py.jinja}
  - {path: tests/suites/contracts/effects.py, template: effects.py.jinja}
  - {path: tests/suites/contracts/judging.py, template: judging.py.jinja}
  - {path: tests/suites/contracts/test_contracts.py, template: test_contracts.py.jinja}
