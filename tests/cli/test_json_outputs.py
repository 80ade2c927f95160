"""What each command prints with `--json` fits its published schema, and nothing else does."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from evopolicygym.cli import main
from tests.evaluation.support import Echo, source
from tests.schema_validation import validate

RELEASED = json.loads((Path(__file__).parents[1] / "released/data/printed.json").read_text())
ECHO = "tests.evaluation.support:Echo"
RUN = "run cartpole --budget 6 --workers 1 --quiet --record-to"


def Faulty():
    return Echo(step=lambda index: 1 / 0 if index == 1 else None)


def assert_fits(name, document):
    """It also fails with any one key misspelt, or any one value of a kind that it cannot have."""
    schema = f"commands/{name}.schema.json"
    validate(document, schema)
    first = document[0] if isinstance(document, list) else document
    for key in first.keys() - {"content"}:
        misspelt = {(f"{k}_" if k == key else k): value for k, value in first.items()}
        for wrong in (misspelt, {**first, key: [[]]}):
            with pytest.raises(jsonschema.ValidationError):
                validate([wrong] if isinstance(document, list) else wrong, schema)


@pytest.fixture
def printed(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name, act in [("good", "return (1,)"), ("bad", "raise KeyError('oops')")]:
        Path(name).mkdir()
        Path(name, "policy.py").write_text(source(act))

    def printed(line, status=0):
        assert main([*line.split(), "--json"]) == status
        document = json.loads(capfd.readouterr().out)
        assert_fits(line.split()[0], document)
        return document

    return printed


def test_list_and_new(printed):
    assert "cartpole" in [each["name"] for each in printed("list")]
    assert "pyproject.toml" in printed("new corridor")["files"]


def test_evaluate(printed):
    assert "environment_version" not in printed(f"evaluate {ECHO} good")
    assert printed(f"evaluate {ECHO} bad --allow-unsafe-process")["episodes"][0]["detail"]
    assert len(printed(f"evaluate {__name__}:Faulty good --episodes 3", 1)["episodes"]) == 1


def test_a_recorded_evaluation_and_its_report(printed):
    result = printed("evaluate cartpole --episodes 3 --record store.db")
    printed("evaluate cartpole bad --record store.db")
    (section,) = printed("report store.db -o page.html")["sections"]
    assert section["environment_version"] == result["environment_version"]
    assert result["interval"] in [pytest.approx(group["interval"]) for group in section["groups"]]
    assert [each["failure"] for each in section["failures"]] == ["exception"]


def test_compare(printed):
    assert printed("compare cartpole baseline bad --episodes 8")["best"] == "baseline"
    (pair,) = printed(f"compare {ECHO} good bad --episodes 1")["differences"]
    assert pair["interval"] is None


def test_check(printed):
    assert printed("check cartpole")["passed"]
    assert printed(f"check {__name__}:Faulty", 1)["issues"]


def test_a_run_and_its_report(printed):
    ran = printed(f"{RUN} run --agent tuner --validation-episodes 5 --assessment-episodes 1")
    assert len(ran["validation"][0]["interval"]) == 2
    assert ran["assessment"]["interval"] is None
    assert printed("report run -o page.html")["kind"] == "run"
    failed = printed(f"{RUN} failed --agent false", 1)
    assert (failed["program"], failed["validation"], failed["assessment"]) == (None, None, None)


def test_what_the_released_version_printed_fits_too():
    names = {"check", "compare", "evaluate", "list", "report", "run"}
    outputs = [(each["command"].split()[0], each["stdout"]) for each in RELEASED.values()]
    assert names <= {name for name, _ in outputs}
    for name, text in outputs:
        if name in names:
            validate(json.loads(text), f"commands/{name}.schema.json")


@pytest.mark.parametrize("line", ["list", "evaluate cartpole"])
def test_text_output_does_not_load_the_converter(line):
    script = (
        "import sys; from evopolicygym.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, *line.split()], text=True)
    assert not {"cattrs", "evopolicygym._records.commands_generated"} & set(loaded.split())
