"""The manual's examples run, its commands print what it shows, and its links lead somewhere.

`tests/pages.py` says how examples are written. To replace stale output with what is printed now,
run `REFRESH_DOCS=1 pytest tests/test_docs.py -k PAGE`. To show a new command's output, first put
any line under it, such as `?`.
"""

import contextlib
import difflib
import os
import re
from pathlib import Path

import pytest

from evopolicygym.cli import main
from evopolicygym.skills import AgentSkill
from tests.pages import COMMAND, broken_links, examples, matches, refresh, run_examples

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("skills/*/*.md")])
WITH_EXAMPLES = [page for page in PAGES if examples(page.read_text("utf-8"))]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, tmp_path, tmp_path_factory):
    text = page.read_text("utf-8")
    cache = tmp_path_factory.getbasetemp() / "mypy"  # shared, or each page would check NumPy anew
    printed = run_examples(text, tmp_path, MYPY_CACHE_DIR=str(cache))
    if not any(each.is_stale for each in printed):
        return
    fresh = refresh(text, printed)
    if os.environ.get("REFRESH_DOCS") and page.read_text("utf-8") == text:
        page.write_text(fresh, "utf-8")
    else:
        changes = difflib.unified_diff(
            text.splitlines(), fresh.splitlines(), "shown", "printed", lineterm=""
        )
        pytest.fail("\n".join(["REFRESH_DOCS=1 would change:", *changes]), pytrace=False)


def test_every_command_is_shown_with_its_output(capsys):
    def commands(*words):
        with contextlib.suppress(SystemExit):
            main([*words, "--help"])
        names = re.findall(r"^    (\w+)", capsys.readouterr().out, re.MULTILINE)
        return {" ".join(["evopolicygym", *words, name]) for name in names}

    due = (commands() | commands("trajectories")) - {"evopolicygym trajectories"}
    assert {"evopolicygym check", "evopolicygym trajectories claim"} < due
    shown = [
        f"{command} "
        for page in WITH_EXAMPLES
        for language, _, body in examples(page.read_text("utf-8"))
        if language == "console"
        for command, output in COMMAND.findall(body)
        # A server runs in the background, and a later command shows its output.
        if output or command.endswith("&")
    ]
    assert not {name for name in due if not any(each.startswith(f"{name} ") for each in shown)}


def test_the_agent_skill_can_be_captured():
    assert AgentSkill.from_directory(ROOT / "skills/author-benchmark").name == "author-benchmark"


def test_links_lead_to_files_and_headings():
    readmes = [
        page
        for page in ROOT.glob("environments/**/README.md")
        if not any(part.startswith(".") for part in page.relative_to(ROOT).parts)
    ]
    broken = [
        f"{page.relative_to(ROOT)}: {target}"
        for page in (*PAGES, *readmes)
        for target in broken_links(page)
    ]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("shown", "is_match"),
    [
        (["Score 3.5", "Took 2 s"], True),
        (["Score 3.5", "Took ... s"], True),
        (["...", "Took 2 s", "..."], True),
        (["Score 3.6", "Took ... s"], False),
        (["Score 3.5"], False),
        (["Score ... s"], False),
        (["Score 3.5", "Took 2 s", "Done"], False),
        (["Score 3.5", "Took . s"], False),
    ],
)
def test_only_a_wildcard_lets_output_differ(shown, is_match):
    assert matches(shown, ["Score 3.5", "Took 2 s"]) == is_match


def test_stale_output_is_found_and_refreshed(tmp_path):
    page = """1. Run:

   ```console
   $ echo unshown
   $ echo "process $$"; echo 'score 4 in 0.2 s' >&2; false  # exit 1
   process ...
   score 3 in ... s
   ```
"""
    printed = run_examples(page, tmp_path)
    assert [each.is_stale for each in printed] == [False, True]
    assert refresh(page, printed) == page.replace("score 3", "score 4")


def test_an_unexpected_exit_status_fails(tmp_path):
    with pytest.raises(AssertionError, match="exit 1, not 0"):
        run_examples("```console\n$ false | cat\n```", tmp_path)


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `new` one's\n[a](#the-new-ones) [b](page.md#old) [c](gone.md)\n")
    assert broken_links(page) == ["page.md#old", "gone.md"]
