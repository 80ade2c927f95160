"""Writes docs/reference/ from the docstrings and the schemas. Run it with `make reference`."""
