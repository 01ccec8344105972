description: A table's reads and writes
for: table
files:
  - { path: "{{ file_of('repositories', table.name) }}", template: repository.ts.jinja }
