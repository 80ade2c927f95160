import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SETTINGS = """
[[tool.codegen.benchmarks]]
source = "benchmark.yaml"
public = "vault_types/__init__.py"
private = "vault_private.py"
"""


@pytest.fixture(scope="session")
def vault_folder(tmp_path_factory):
    """`vault/` with its generated types, on the import path."""
    folder = tmp_path_factory.mktemp("vault")
    shutil.copytree(Path(__file__).with_name("vault"), folder, dirs_exist_ok=True)
    (folder / "pyproject.toml").write_text(SETTINGS)
    subprocess.run([sys.executable, "-m", "codegen"], cwd=folder, check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield folder


@pytest.fixture(scope="session")
def vault(vault_folder):
    return importlib.import_module("vault")


@pytest.fixture(scope="session")
def broken_vault(vault_folder):
    return importlib.import_module("broken_vault")
