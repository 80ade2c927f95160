"""The boundaries between the kernel and the distributions, checked by import-linter."""

import importlib.metadata
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_kernel_and_the_distributions_keep_to_public_modules(tmp_path):
    # The contracts are made from the folders, so that a new distribution cannot be left out.
    projects = sorted(ROOT.glob("environments/**/src"))
    packages = {
        project: [path.parent.name for path in project.glob("*/__init__.py")]
        for project in projects
    }
    everyone = [name for names in packages.values() for name in names]
    private = [
        f"evopolicygym.{'.'.join(path.relative_to(ROOT / 'evopolicygym').with_suffix('').parts)}"
        for path in (ROOT / "evopolicygym").rglob("_[a-z]*")
        if "__pycache__" not in path.parts and (path.suffix == ".py" or path.is_dir())
    ]
    internal = [
        f"codegen.{path.stem}"
        for path in (ROOT / "codegen").glob("[a-z]*")
        if path.stem not in ("runtime", "py")
    ]
    contracts = {"kernel": (["evopolicygym", "codegen"], everyone)}
    for project, names in packages.items():
        siblings = [name for name in everyone if name not in names]
        contracts[project.parent.name] = (names, [*siblings, *private, *internal])

    def listing(names):
        return "".join(f"\n    {name}" for name in names)

    config = f"[importlinter]\nroot_packages ={listing(['evopolicygym', 'codegen', *everyone])}\n"
    for name, (sources, forbidden) in contracts.items():
        config += (
            f"[importlinter:contract:{name}]\nname = {name}\ntype = forbidden\n"
            f"allow_indirect_imports = True\n"
            f"source_modules ={listing(sources)}\nforbidden_modules ={listing(forbidden)}\n"
        )
    (tmp_path / ".importlinter").write_text(config)
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f"{len(contracts)} kept, 0 broken" in done.stdout, done.stdout + done.stderr


def test_every_distribution_is_installed_under_its_entry_point():
    declared = {}
    for pyproject in ROOT.glob("environments/**/pyproject.toml"):
        project = tomllib.loads(pyproject.read_text())["project"]
        assert "evopolicygym==0.3.*" in project["dependencies"]
        declared |= project["entry-points"]["evopolicygym.benchmarks"]
    installed = importlib.metadata.entry_points(group="evopolicygym.benchmarks")
    assert declared.items() <= {point.name: point.value for point in installed}.items()
