description: A whole service, with its tests and what it needs to be deployed
recipes:
  - project
  - application
  - database
  - table
  - migration
  - schemas
  - guards
  - router
  - operations
  - suites
  - contract-tests
  - tests
  - scenarios
  - deployment
