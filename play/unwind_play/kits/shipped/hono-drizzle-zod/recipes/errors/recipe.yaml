description: The error envelope, and the status of each kind of failure
files:
  - { path: src/errors.ts, template: errors.ts.jinja }
