description: How to run the service, and how to go on with it
files:
  - { path: README.md, template: README.md.jinja }
