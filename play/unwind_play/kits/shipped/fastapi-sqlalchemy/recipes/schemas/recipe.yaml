description: The Pydantic models of requests and responses
for: service
when: design.models
files:
  - {path: app/schemas.py, template: schemas.py.jinja}
