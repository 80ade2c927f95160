"""Programs and Benchmarks for suites."""

import os

from cartpole import CartPoleBenchmark


def write_program(folder, action):
    folder.mkdir(parents=True, exist_ok=True)
    source = f"class P:\n    def act(self, o):\n        return {action}\n"
    (folder / "policy.py").write_text(f"{source}def make_policy(context):\n    return P()\n")


class Brittle(CartPoleBenchmark):
    """It has a fault, or is interrupted, while a variable says so."""

    def create_environment(self, seed, scenario):
        if trouble := os.environ.get("BRITTLE"):
            raise KeyboardInterrupt if trouble == "interrupt" else KeyError(seed)
        return super().create_environment(seed, scenario)


def scores(table, player=0):
    cells = table["players"][player]["members"]
    return {cell["name"]: cell["measured"] and cell["measured"]["score"] for cell in cells}


def kept(table, player=0):
    return [cell["name"] for cell in table["players"][player]["members"] if cell["is_kept"]]
