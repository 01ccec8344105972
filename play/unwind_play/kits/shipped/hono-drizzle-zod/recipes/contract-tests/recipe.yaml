description: Tests that hold the service to the Spec's contracts. They build on the suites
when: has_contracts
files:
  - { path: tests/suites/contracts/plan.json, template: plan.json.jinja }
  - { path: tests/suites/contracts/numbers.ts, template: numbers.ts.jinja }
  - { path: tests/suites/contracts/clauses.ts, template: clauses.ts.jinja }
  - { path: tests/suites/contracts/states.ts, template: states.ts.jinja }
  - { path: tests/suites/contracts/calls.ts, template: calls.ts.jinja }
  - { path: tests/suites/contracts/effects.ts, template: effects.ts.jinja }
  - { path: tests/suites/contracts/judging.ts, template: judging.ts.jinja }
  - { path: tests/suites/contracts/contracts.test.ts, template: contracts.test.ts.jinja }
