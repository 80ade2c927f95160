"""The built artifacts work away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def build(project, target, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder]
    subprocess.run(command, cwd=project, check=True)
    return next(folder.glob("*.whl" if target == "wheel" else "*.tar.gz"))


def test_a_wheel_built_from_the_sdist_does_the_whole_job(tmp_path):
    shutil.unpack_archive(build(ROOT, "sdist", tmp_path), tmp_path / "source", filter="data")
    [source] = (tmp_path / "source").iterdir()
    site, work = tmp_path / "site-packages", tmp_path / "work"
    zipfile.ZipFile(build(source, "wheel", tmp_path)).extractall(site)
    work.mkdir()

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), str(work / "src")])}
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=work, env=environment, text=True
        )

    assert python("-c", "import codegen; print(codegen.__file__)").startswith(str(site))
    python("-m", "evopolicygym", "new", ".", "--name", "maze")
    python("-m", "codegen", "--check")
    python("-m", "evopolicygym", "check", "maze:MazeBenchmark")
    python("-m", "evopolicygym", "evaluate", "maze:MazeBenchmark", "--record", "maze.db")
    python("-m", "evopolicygym", "report", "maze.db", "-o", "maze.html")
    shipped = {
        path.relative_to(site / "codegen") for path in site.glob("codegen/schemas/**/*.json")
    }
    assert shipped == {path.relative_to(ROOT) for path in ROOT.glob("schemas/**/*.json")}
    assert {path.parent.name for path in site.glob("*/py.typed")} == {"codegen", "evopolicygym"}


@pytest.mark.parametrize(
    "source", sorted(ROOT.glob("environments/**/src")), ids=lambda path: path.parent.name
)
def test_a_distribution_ships_its_benchmark_file_and_all_else(source, tmp_path):
    shipped = set(zipfile.ZipFile(build(source.parent, "wheel", tmp_path)).namelist())
    files = {
        path.relative_to(source).as_posix()
        for path in source.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert files <= shipped and any(name.endswith("benchmark.yaml") for name in files)
