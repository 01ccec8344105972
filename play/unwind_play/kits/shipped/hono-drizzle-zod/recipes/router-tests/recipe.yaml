description: Tests that each route is served, refuses a stranger, and refuses a body that is no JSON
for: router
files:
  - { path: "tests/routes/{{ router.name.kebab }}.test.ts", template: router.test.ts.jinja }
