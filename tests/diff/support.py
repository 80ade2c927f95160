import json
import subprocess

from evopolicygym.diff import diff_files


def differ(folder, old, new, name="schema.json", **options):
    for side, content in (("old", old), ("new", new)):
        (folder / side).mkdir(exist_ok=True)
        (folder / side / name).write_text(json.dumps(content))
    return diff_files(folder / "old" / name, folder / "new" / name, **options)


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    unsigned = ["-c", "commit.gpgsign=false", "-c", "tag.gpgsign=false"]
    subprocess.run(
        ["git", *identity, *unsigned, *words], cwd=folder, check=True, capture_output=True
    )


def commit(folder, tag=None):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Change")
    if tag:
        git(folder, "tag", tag)
