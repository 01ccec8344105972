description: The first migration, with the journal and the snapshot of drizzle-kit
files:
  - { path: drizzle.config.ts, template: drizzle.config.ts.jinja }
  - { path: src/db/migrate.ts, template: migrate.ts.jinja }
  - { path: drizzle/0000_initial.sql, template: initial.sql.jinja }
  - { path: drizzle/meta/0000_snapshot.json, template: snapshot.json.jinja }
  - { path: drizzle/meta/_journal.json, template: journal.json.jinja }
