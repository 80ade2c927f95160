import re
import subprocess
import sys


def test_mypy_refuses_each_wrong_line_and_no_other(vault_folder):
    source = (vault_folder / "mistyped_vault.py").read_text().splitlines()
    expected = {
        ("mistyped_vault.py", str(number), match[1])
        for number, line in enumerate(source, 1)
        if (match := re.search(r"  # E: ([\w-]+)$", line))
    }
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    files = ["mistyped_vault.py", "vault.py", "vault_private.py", "vault_types"]
    output = subprocess.run(
        command + files, cwd=vault_folder, capture_output=True, text=True
    ).stdout

    found = set(re.findall(r"^(.+?):(\d+): error: .*\[([\w-]+)\]$", output, re.MULTILINE))
    assert found == expected, output
