"""`python -m codegen` on plain schemas."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import codegen
from tests.codegen.support import load, mypy, run_codegen

ROOT = Path(__file__).parents[2]
SCHEMA = {
    "type": "object",
    "description": "Größe 大小",
    "properties": {"mode": {"enum": ["on", "off"]}},
}


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False), encoding="utf-8")


def test_one_schema_is_written_and_checked(tmp_path):
    write(tmp_path / "lamp.json", SCHEMA)
    assert run_codegen(tmp_path, "lamp.json", "-o", "out/lamp.py", "--check").returncode == 1
    assert run_codegen(tmp_path, "lamp.json", "-o", "out/lamp.py").returncode == 0
    assert run_codegen(tmp_path, "lamp.json", "-o", "out/lamp.py", "--check").returncode == 0
    assert load((tmp_path / "out/lamp.py").read_text("utf-8")).Lamp(mode="on").mode == "on"


def test_output_is_the_same_under_any_hash_seed():
    command = [sys.executable, "-m", "codegen", ROOT / "schemas/benchmark.schema.json"]
    outputs = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_files_as_editors_save_them_give_the_same_output(tmp_path, suffix):
    text = json.dumps(SCHEMA, indent=1, ensure_ascii=False)
    if suffix == "yaml":
        text = (
            "type: object\ndescription: |\n  Größe 大小\nproperties:\n  mode: {enum: [on, off]}\n"
        )
    outputs = set()
    for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]:
        (tmp_path / f"s.{suffix}").write_text(text, encoding=encoding, newline=newline)
        outputs.add(run_codegen(tmp_path, f"s.{suffix}").stdout)
    (source,) = outputs
    assert "Größe 大小" in source and 'Literal["on", "off"]' in source


def test_yaml_is_read_as_version_1_2(tmp_path):
    (tmp_path / "s.yaml").write_text("enum: [on, off, no, 1e-3, 2001-01-01, 010, 1:30]")
    module = load(run_codegen(tmp_path, "s.yaml").stdout)
    assert all(map(module.is_valid, ["on", "off", "no", 0.001, "2001-01-01", 10, "1:30"]))
    assert not module.is_valid(True)


def test_all_mistakes_are_reported_with_their_lines(tmp_path):
    (tmp_path / "s.json").write_text(
        """{"properties": {
          "a": {"type": "intger"},
          "b": {"$ref": "#/$defs/Cel"},
          "c": {"pattern": "(", "minLength": -1},
          "d": {"$ref": "https://example.invalid/d.json"},
          "e": 5,
          "f": {}, "f": {}},
         "$defs": {"Cell": {},
          "Loop": {"anyOf": [{"$ref": "#/$defs/Loop"}]}}}"""
    )
    done = run_codegen(tmp_path, "s.json", "-o", "s.py")
    assert done.returncode == 2 and not (tmp_path / "s.py").exists()
    wanted = [
        ("s.json:2: /properties/a/type:", "did you mean 'integer'?"),
        ("s.json:3: /properties/b/$ref:", "did you mean 'Cell'?"),
        ("s.json:4: /properties/c/minLength:", "minimum of 0"),
        ("s.json:4: /properties/c/pattern:", "regular expression"),
        ("s.json:5: /properties/d/$ref:", "nothing is fetched"),
        ("s.json:6: /properties/e:", "expected a schema, found 5"),
        ("s.json:7: /properties/f:", "given twice"),
        ("s.json:9: /$defs/Loop", "refers to itself"),
    ]
    for line, (place, cause) in zip(done.stderr.splitlines(), wanted, strict=True):
        assert line.startswith(place) and cause in line


def test_a_bad_annotation_gets_a_warning(tmp_path):
    write(tmp_path / "s.json", {"examples": "3.15", "properties": {"title": {"title": 1}}})
    done = run_codegen(tmp_path, "s.json")
    assert done.returncode == 0 and done.stderr.count("warning: s.json:") == 2


def test_a_nearly_known_keyword_gets_a_warning(tmp_path):
    write(tmp_path / "s.json", {"maximun": 3, "markdownDescription": "Fine."})
    done = run_codegen(tmp_path, "s.json")
    assert done.returncode == 0
    assert done.stderr == (
        "warning: s.json:2: /maximun: 'maximun' is not a keyword, and is ignored"
        " (did you mean 'maximum'?)\n"
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.json", b"", "is empty"),
        ("s.json", b'{\n"type": }', "s.json:2: is not JSON"),
        ("s.json", b'{"title": "caf\xe9"}', "not UTF-8"),
        ("s.json", b"[]", "object or a boolean"),
        ("s.json", b'{"maximum": NaN}', "not a JSON number"),
        ("s.json", b'{"$schema": "urn:other"}', "not one of the drafts"),
        ("s.json", b'{"not":' * 200 + b"{}" + b"}" * 200, "128 levels"),
        ("s.json", b"[" * 100_000, "128 levels"),
        ("s.yaml", b"a: [1\nb: 2", "s.yaml:2: is not YAML"),
        ("s.yaml", b"not: &a {not: *a}", "cyclic"),
        ("s.yaml", b"const: !!python/name:os.abort", "no JSON form"),
        ("s.yaml", b"type: null", 'write "null" in quotes'),
        (
            "s.yaml",
            b"a0: &a0 [1]\n"
            + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40)),
            "2,000,000 values",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_input_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    done = run_codegen(tmp_path, name)
    assert done.returncode == 2 and done.stderr.startswith(name) and cause in done.stderr


def test_the_api_reads_no_files(tmp_path):
    write(tmp_path / "other.json", {})
    with pytest.raises(codegen.SchemaError, match="cannot resolve"):
        codegen.generate({"$ref": (tmp_path / "other.json").as_uri()})


@pytest.fixture
def project(tmp_path):
    point = {"type": "object", "properties": {"x": {"type": "number"}}, "required": ["x"]}
    write(tmp_path / "schemas/shared.json", {"$defs": {"Point": point}})
    for name in ("circle", "line"):
        at = {"$ref": "shared.json#/$defs/Point"}
        identified = {"$id": "https://example.invalid/shapes/line.json"} if name == "line" else {}
        write(
            tmp_path / f"schemas/{name}.json",
            identified | {"type": "object", "properties": {"at": at}},
        )
    (tmp_path / "pyproject.toml").write_text(
        '[[tool.codegen.schemas]]\nsource = "schemas/*.json"\noutput = "src/shapes/{name}.py"\n'
    )
    assert run_codegen(tmp_path).returncode == 0
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_shared_definition_is_generated_once(project):
    defining = [
        path.name for path, text in contents(project / "src").items() if b"class Point" in text
    ]
    assert defining == ["shared.py"]
    script = "from shapes import circle, line; line.Line(circle.structure({'at': {'x': 1}}).at)"
    subprocess.run([sys.executable, "-c", script], cwd=project / "src", check=True)
    assert mypy(project / "src").startswith("Success")


def test_check_names_each_stale_file_and_writes_none(project):
    (project / "src/shapes/circle.py").unlink()
    write(project / "schemas/line.json", SCHEMA)
    before = contents(project)
    done = run_codegen(project, "--check")
    assert done.returncode == 1 and contents(project) == before
    assert [line.split()[0] for line in done.stderr.splitlines()] == [
        "src/shapes/circle.py",
        "src/shapes/line.py",
    ]


@pytest.mark.parametrize("spoil", ["schemas/line.json", "src/shapes/line.py", "pyproject.toml"])
def test_a_failure_changes_no_file(project, spoil):
    write(project / "schemas/circle.json", SCHEMA)
    with (project / spoil).open("r+") as file:
        file.write("mine = (")
    before = contents(project)
    done = run_codegen(project)
    assert done.returncode == 2 and spoil in done.stderr and contents(project) == before


def test_the_generator_runs_with_every_generated_file_deleted(tmp_path):
    for folder in ("codegen", "schemas"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "evopolicygym").mkdir()
    (tmp_path / "evopolicygym/__init__.py").write_text("raise ImportError")
    assert run_codegen(tmp_path).returncode == 0
    made = {
        path.name: path.read_text()
        for path in (tmp_path / "evopolicygym/_records/_generated").iterdir()
    }
    assert made == {
        path.name: path.read_text()
        for path in (ROOT / "evopolicygym/_records/_generated").glob("*.py")
    }


def test_a_schema_that_includes_itself_beside_others_means_those():
    with pytest.warns(codegen.SchemaWarning, match="includes itself"):
        module = load(codegen.generate({"allOf": [{"$ref": "#"}, {"maximum": 3}]}))
    assert module.is_valid(3) and not module.is_valid(4)
    with pytest.raises(codegen.SchemaError, match="refers to itself"):
        codegen.generate({"$ref": "#"})


def test_a_dangling_reference_is_a_mistake_only_where_the_root_reaches_it():
    def holding(reference):
        return {"type": "object", "properties": {"it": {"$ref": f"#/$defs/{reference}"}}}

    definitions = {"Old": holding("Gone"), "Older": holding("Old"), "Fine": holding("Fine")}
    with pytest.warns(codegen.SchemaWarning, match="there is no 'Gone'"):
        module = load(codegen.generate(holding("Fine") | {"$defs": definitions}))
    assert hasattr(module, "Fine") and not (hasattr(module, "Old") or hasattr(module, "Older"))
    with pytest.raises(codegen.SchemaError, match="there is no 'Gone'"):
        codegen.generate(holding("Older") | {"$defs": definitions})
