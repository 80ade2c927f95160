"""One module for each command, imported only when that command is chosen.

A module has a docstring, whose first line is shown in the list of commands; `EXAMPLES`, one a line;
`configure(parser)`; and `run(arguments)`, which returns the exit status or raises.

What `--json` prints is defined in schemas/commands/NAME.schema.json, whose classes are generated
into `_records/commands_generated/NAME.py`. Import one only where it is printed, and give it to `print_as`:

    if arguments.json:
        from evopolicygym._records.commands_generated.run import Ran

        _options.print_as(Ran, stored, benchmark_id=stored.benchmark.id)
"""
