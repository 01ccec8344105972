description: Tests of the error envelope, and that the migrations make each table
files:
  - { path: vitest.config.ts, template: vitest.config.ts.jinja }
  - { path: tests/app.test.ts, template: app.test.ts.jinja }
  - { path: tests/database.test.ts, template: database.test.ts.jinja, when: design.tables }
