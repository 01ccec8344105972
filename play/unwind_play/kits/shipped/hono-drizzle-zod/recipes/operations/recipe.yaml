description: A function with a hole for each operation that is no route's own
for: operations
files:
  - { path: "{{ file_of('services', operations.name) }}", template: service.ts.jinja }
