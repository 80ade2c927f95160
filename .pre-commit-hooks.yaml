- id: codegen-check
  name: generated code is up to date
  # The project's own environment, so that the generator and ruff are those that wrote the files.
  language: system
  entry: python -m codegen --check
  pass_filenames: false
  always_run: true
