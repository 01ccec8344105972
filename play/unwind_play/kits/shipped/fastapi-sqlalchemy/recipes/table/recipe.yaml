description: A table's model and its repository
for: table
files:
  - {path: "app/models/{{ table.name.snake }}.py", template: model.py.jinja}
  - {path: "app/repositories/{{ table.name.snake }}.py", template: repository.py.jinja}
