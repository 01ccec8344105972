description: The project's settings, its README and its API document
for: service
files:
  - {path: pyproject.toml, template: pyproject.toml.jinja}
  - {path: README.md, template: README.md.jinja}
  - {path: .gitignore, template: gitignore.jinja}
  - {path: openapi.yaml, template: openapi.yaml.jinja}
