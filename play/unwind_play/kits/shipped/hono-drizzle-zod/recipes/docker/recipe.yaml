description: An image, and a compose file that runs it with its database
files:
  - { path: Dockerfile, template: Dockerfile.jinja }
  - { path: .dockerignore, template: dockerignore.jinja }
  - { path: compose.yaml, template: compose.yaml.jinja }
