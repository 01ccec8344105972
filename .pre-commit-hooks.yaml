# A route's path and payload come from many files, so each hook reads the whole project, once.
- id: unwind-check
  name: unwind check
  description: Fail when the code and its OpenAPI documents have drifted apart.
  entry: unwind check
  language: python
  pass_filenames: false
  # A commit that only deletes a file can cause drift too, and pre-commit does not list deleted files.
  always_run: true
- id: unwind-fix
  name: unwind check --fix
  description: Make the OpenAPI documents follow the code, and fail on the drift that remains.
  entry: unwind check --fix
  language: python
  pass_filenames: false
  always_run: true
