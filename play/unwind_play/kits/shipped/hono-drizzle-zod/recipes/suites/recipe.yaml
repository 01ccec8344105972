description: Structural, property-based and stateful tests, and the plan that they run
files:
  - { path: tests/suites/plan.json, template: plan.json.jinja }
  - { path: tests/suites/plan.ts, template: plan.ts.jinja }
  - { path: tests/suites/values.ts, template: values.ts.jinja }
  - { path: tests/suites/unguarded.ts, template: unguarded.ts.jinja }
  - { path: tests/suites/rows.ts, template: rows.ts.jinja }
  - { path: tests/suites/service.ts, template: service.ts.jinja }
  - { path: tests/suites/structure.test.ts, template: structure.test.ts.jinja }
  - { path: tests/suites/properties.test.ts, template: properties.test.ts.jinja }
  - { path: tests/suites/stateful.test.ts, template: stateful.test.ts.jinja }
