description: The package, and the settings of its tools
files:
  - { path: package.json, template: package.json.jinja }
  - { path: tsconfig.json, template: tsconfig.json.jinja }
  - { path: .prettierrc.json, template: prettierrc.json.jinja }
  - { path: .prettierignore, template: prettierignore.jinja }
  - { path: .gitignore, template: gitignore.jinja }
