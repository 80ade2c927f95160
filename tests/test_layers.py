"""Each import contract in pyproject.toml can fail. `make lint` holds the real packages to them."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = "A package imports only lower layers"
GENERATOR = "The generator runs without evopolicygym"
RUNTIME = "Generated code needs nothing of the generator but its runtime"
PRIVATE = "A private module is imported only inside its package"
MODULES = "No modules import each other"
LAZY = "def later():\n    import {}"
TYPING = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import {}"

# The files to add to packages that are otherwise empty, and the contracts which that breaks.
CASES = {
    "allowed": ({"evopolicygym/cli/a": "import evopolicygym._base.a", "evopolicygym/_base/a": ""},),
    "upward": ({"evopolicygym/errors/a": TYPING.format("evopolicygym.results")}, LAYERS),
    "sideways": ({"evopolicygym/report/a": LAZY.format("evopolicygym.scaffold")}, LAYERS),
    "unplaced": ({"evopolicygym/newcomer": ""}, LAYERS),
    "toolkit": ({"codegen/a": LAZY.format("evopolicygym.errors")}, GENERATOR),
    "compiler": ({"codegen/runtime/a": "import codegen.a", "codegen/a": ""}, RUNTIME),
    "private": ({"evopolicygym/cli/a": "import codegen._a", "codegen/_a": ""}, PRIVATE),
    "siblings": ({"codegen/a": "import codegen.b", "codegen/b": LAZY.format("codegen.a")}, MODULES),
    "parent": (
        {"codegen/__init__": LAZY.format("codegen.a"), "codegen/a": TYPING.format("codegen")},
        MODULES,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_planted_import_breaks_its_own_contract(tmp_path, case):
    files, *broken = CASES[case]
    packages = [f"evopolicygym/{path.stem}" for path in (ROOT / "evopolicygym").iterdir()]
    packages = {*packages, "evopolicygym", "codegen", "codegen/runtime"}
    packages -= {"evopolicygym/__init__", "evopolicygym/__pycache__", "evopolicygym/py"}
    for name, source in ({f"{package}/__init__": "" for package in packages} | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.py").write_text(source)
    (tmp_path / "tests").mkdir()
    for name in ("pyproject.toml", "tests/import_contracts.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r"^(.*) BROKEN$", done.stdout, re.MULTILINE) == broken, done.stdout
    assert done.returncode == len(broken), done.stdout + done.stderr


def test_every_contract_has_a_case_and_no_exception():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    planted = {name for _, *broken in CASES.values() for name in broken}
    assert {contract["name"] for contract in settings["contracts"]} == planted
    assert not [key for each in settings["contracts"] for key in each if "ignore" in key]
