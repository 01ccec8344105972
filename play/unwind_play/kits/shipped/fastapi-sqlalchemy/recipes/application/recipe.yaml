description: The application, its error envelope, and what its routes share
for: service
files:
  - {path: app/__init__.py, template: package.py.jinja}
  - {path: app/__main__.py, template: serve.py.jinja}
  - {path: app/main.py, template: main.py.jinja}
  - {path: app/errors.py, template: errors.py.jinja}
  - {path: app/convert.py, template: convert.py.jinja}
  - {path: app/validation.py, template: validation.py.jinja}
  - {path: app/rules.py, template: rules.py.jinja, when: design.has_contracts}
  - {path: app/routes/__init__.py, template: routes.py.jinja}
  - {path: app/services/__init__.py, template: services.py.jinja, when: design.services}
