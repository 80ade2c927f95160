"""What can be generated: one module here for each kind of input."""
