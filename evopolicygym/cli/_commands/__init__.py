"""One module for each command, imported only when that command is chosen.

A module has a docstring, whose first line is shown in the list of commands; `EXAMPLES`, one a line;
`configure(parser)`; and `run(arguments)`, which returns the exit status or raises.
"""
