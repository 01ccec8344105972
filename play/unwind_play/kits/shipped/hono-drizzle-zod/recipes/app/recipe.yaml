description: The application, its server, and what routes and guards share
files:
  - { path: src/server.ts, template: server.ts.jinja }
  - { path: src/app.ts, template: app.ts.jinja }
  - { path: src/config.ts, template: config.ts.jinja }
  - { path: src/http.ts, template: http.ts.jinja }
  - { path: src/convert.ts, template: convert.ts.jinja }
  - { path: src/rules.ts, template: rules.ts.jinja, when: design.has_contracts }
  - { path: src/ratio.ts, template: ratio.ts.jinja, when: design.has_contracts }
  - { path: src/auth.ts, template: auth.ts.jinja }
  - { path: src/guards.ts, template: guards.ts.jinja, when: design.guards }
