description: The OpenAPI document
files:
  - { path: openapi.yaml, template: openapi.yaml.jinja }
