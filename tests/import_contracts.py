"""The one rule about imports that import-linter has no contract for."""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class NoCycles(Contract):
    """`acyclic_siblings` misses a cycle that leads through a package's own `__init__`."""

    def check(self, graph, verbose, **options):
        imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"cycle": error.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error(" -> ".join(check.metadata["cycle"]), bold=False)
