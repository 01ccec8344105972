description: The operations that are no route's own, each a function with a hole
for: operations
files:
  - {path: "app/services/{{ operations.name.snake }}.py", template: operations.py.jinja}
