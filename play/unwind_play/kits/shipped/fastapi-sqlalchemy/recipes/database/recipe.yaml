description: The connection, the base of models and repositories, and the transaction of a request
for: service
files:
  - {path: app/database.py, template: database.py.jinja}
  - {path: app/repository.py, template: repository.py.jinja}
  - {path: app/store.py, template: store.py.jinja}
  - {path: app/models/__init__.py, template: models.py.jinja}
  - {path: app/repositories/__init__.py, template: repositories.py.jinja}
