description: A whole service, with its tests and what it takes to ship it
recipes:
  - project
  - app
  - errors
  - database
  - migrations
  - repository
  - schema
  - guard
  - router
  - operations
  - suites
  - tests
  - router-tests
  - scenarios
  - openapi
  - readme
  - docker
  - ci
