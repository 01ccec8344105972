description: Tests that routes refuse a stranger and bad input, with a to-do for each handler
for: router
files:
  - { path: "tests/routes/{{ router.name.kebab }}.test.ts", template: router.test.ts.jinja }
