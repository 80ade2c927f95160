"""Stage 5, emit: Python source from views and their shapes."""
