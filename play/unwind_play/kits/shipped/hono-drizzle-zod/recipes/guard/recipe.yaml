description: A guard, which refuses every request until its hole is filled
for: guard
files:
  - { path: "{{ file_of('guards', guard.name) }}", template: guard.ts.jinja }
