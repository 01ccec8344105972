description: The Zod schema of an object in a request or a response
for: model
files:
  - { path: "{{ file_of('schemas', model.name) }}", template: schema.ts.jinja }
