description: The tables, the connection, and what repositories share
files:
  - { path: src/db/schema.ts, template: schema.ts.jinja }
  - { path: src/db/client.ts, template: client.ts.jinja }
  - { path: src/db/queries.ts, template: queries.ts.jinja }
