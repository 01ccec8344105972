description: The guards, each of which refuses every request until its hole is filled
for: service
when: design.guards
files:
  - {path: app/auth.py, template: auth.py.jinja}
  - {path: app/guards.py, template: guards.py.jinja}
