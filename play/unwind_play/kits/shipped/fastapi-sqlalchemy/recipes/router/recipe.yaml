description: The routes under one first segment, each with its handler's hole
for: router
files:
  - {path: "app/routes/{{ router.name.snake }}.py", template: router.py.jinja}
