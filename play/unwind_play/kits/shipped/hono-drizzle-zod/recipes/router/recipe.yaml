description: Routes, each with its request, its responses and a hole for its handler
for: router
files:
  - { path: "{{ file_of('routes', router.name) }}", template: router.ts.jinja }
