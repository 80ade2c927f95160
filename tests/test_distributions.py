"""The boundaries between the toolkit and the distributions, checked by import-linter."""

import importlib.metadata
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def broken_contracts(projects, folder):
    """The contracts are made from the folders, so that a new distribution cannot be left out."""
    packages = {
        project.parent.name: [path.parent.name for path in project.glob("*/__init__.py")]
        for project in projects
    }
    toolkit = ["evopolicygym", "codegen"]
    everyone = [name for names in packages.values() for name in names]
    forbidden = {"toolkit": (toolkit, everyone)} | {
        project: (names, [name for name in everyone if name not in names])
        for project, names in packages.items()
    }

    def listing(names):
        return "".join(f"\n    {name}" for name in names)

    config = f"[importlinter]\nroot_packages ={listing([*toolkit, *everyone])}\n"
    config += "[importlinter:contract:private]\nname = private\ntype = private_modules\n"
    for name, (sources, targets) in forbidden.items():
        config += (
            f"[importlinter:contract:{name}]\nname = {name}\ntype = forbidden\n"
            f"source_modules ={listing(sources)}\nforbidden_modules ={listing(targets)}\n"
        )
    (folder / ".importlinter").write_text(config)
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    search = {"PYTHONPATH": os.pathsep.join(map(str, projects))}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | search, capture_output=True, text=True
    )
    print(done.stdout, done.stderr)
    verdicts = re.findall(r"^(\w+) (KEPT|BROKEN)$", done.stdout, re.MULTILINE)
    assert len(verdicts) == len(forbidden) + 1
    return {name for name, verdict in verdicts if verdict == "BROKEN"}


def test_the_toolkit_and_the_distributions_keep_to_public_modules(tmp_path):
    assert not broken_contracts(sorted(ROOT.glob("environments/**/src")), tmp_path)


def test_each_boundary_can_be_broken(tmp_path):
    sources = {
        "a/src/first/__init__.py": "import second",
        "b/src/second/__init__.py": "import codegen._compiler",
        "codegen/__init__.py": "",
        "codegen/_compiler.py": "",
        "evopolicygym/__init__.py": "import first",
    }
    for name, source in sources.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    assert broken_contracts(list(tmp_path.glob("*/src")), tmp_path) == {"a", "toolkit", "private"}


def test_every_distribution_is_installed_under_its_entry_point():
    declared = {}
    for pyproject in ROOT.glob("environments/**/pyproject.toml"):
        project = tomllib.loads(pyproject.read_text())["project"]
        assert "evopolicygym==0.3.*" in project["dependencies"]
        declared |= project["entry-points"]["evopolicygym.benchmarks"]
    installed = importlib.metadata.entry_points(group="evopolicygym.benchmarks")
    assert declared.items() <= {point.name: point.value for point in installed}.items()
