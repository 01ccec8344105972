description: A GitHub workflow that checks the types, the format and the tests
files:
  - { path: .github/workflows/ci.yml, template: ci.yml.jinja }
