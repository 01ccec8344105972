description: A test for each scenario, and what runs it against the application
when: scenarios
files:
  - { path: tests/scenarios/scenarios.test.ts, template: scenarios.test.ts.jinja }
  - { path: tests/scenarios/calling.ts, template: calling.ts.jinja }
  - { path: tests/scenarios/holes.ts, template: holes.ts.jinja }
  - { path: tests/scenarios/patterns.ts, template: patterns.ts.jinja }
  - { path: tests/scenarios/running.ts, template: running.ts.jinja }
  - { path: tests/scenarios/tables.ts, template: tables.ts.jinja }
