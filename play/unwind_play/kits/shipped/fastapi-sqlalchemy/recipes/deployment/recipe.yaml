description: A Dockerfile, a compose file and a CI workflow
for: service
files:
  - {path: Dockerfile, template: Dockerfile.jinja}
  - {path: .dockerignore, template: dockerignore.jinja}
  - {path: compose.yaml, template: compose.yaml.jinja}
  - {path: .github/workflows/ci.yml, template: ci.yml.jinja}
