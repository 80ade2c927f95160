"""References to addresses whose files are on the disk."""

import json

import pytest

from codegen._cli import main
from tests.codegen.support import load

WEB = "https://example.org/schemas/"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    references = {
        "lint": f"{WEB}lint",
        "size": f"{WEB}a%20b/size.json#/$defs/Size",
        "id": "urn:our:id",
    }
    for name, content in {
        "package.json": {"properties": {key: {"$ref": uri} for key, uri in references.items()}},
        "vendor/lint.yaml": {"$id": f"{WEB}lint", "items": {"$ref": "rule"}},
        "vendor/rule.json": {"enum": ["on"]},
        "vendor/a b/size.json": {"$defs": {"Size": {"maximum": 9}}},
        "ours/id.yml": {"type": "string"},
        "shop/kit.json": {"$id": "shop/kit.json", "$ref": "../ours/id.yml"},
        "out.json": {"$ref": f"{WEB}%2E%2E/package.json"},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))


def assert_mapped(source):
    module = load(source)
    assert module.is_valid({"lint": ["on"], "size": 9, "id": "a"})
    assert not any(map(module.is_valid, [{"lint": ["off"]}, {"size": 10}, {"id": 1}]))


@pytest.mark.parametrize("prefix", [WEB, WEB.rstrip("/")])
def test_the_longest_prefix_gives_the_folder(tmp_path, prefix):
    maps = ["--map", "https://=ours", "--map", f"{prefix}=vendor", "--map", "urn:our:=ours"]
    assert main(["package.json", "-o", "package.py", *maps]) == 0
    assert_mapped((tmp_path / "package.py").read_text())


def test_a_project_maps_too_and_the_command_line_adds_to_it(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.codegen]\nschemas = [{source = "package.json", output = "package.py"}]\n'
        f'[tool.codegen.map]\n"{WEB}" = "vendor"\n'
    )
    assert main([]) == 2 and main(["--map", "urn:our:=ours"]) == 0
    assert_mapped((tmp_path / "package.py").read_text())


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["package.json"], f"give `--map {WEB}=DIR`"),
        (["package.json", "--map", f"{WEB}=ours"], "is mapped to ours/lint, which is not a file"),
        (["shop/kit.json"], "there is no file shop/ours/id.yml; a relative `$id` moves the base"),
        (["out.json", "--map", f"{WEB}=vendor"], "cannot resolve"),
    ],
)
def test_a_refusal_says_what_was_tried(capsys, arguments, advice):
    assert main(arguments) == 2 and advice in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"), [(WEB, "PREFIX=DIR"), (f"{WEB}=gone", "no folder gone")]
)
def test_a_bad_mapping_is_bad_usage(capsys, text, cause):
    with pytest.raises(SystemExit, match="2"):
        main(["package.json", "--map", text])
    assert cause in capsys.readouterr().err


def test_two_files_with_one_id_each_keep_their_own_definitions(tmp_path):
    for name, kind in [("old", "string"), ("new", "integer")]:
        schema = {
            "$id": f"{WEB}tool",
            "items": {"$ref": "#/$defs/A"},
            "$defs": {"A": {"type": kind}},
        }
        (tmp_path / f"{name}.json").write_text(json.dumps(schema))
    (tmp_path / "both.yaml").write_text("prefixItems: [{$ref: old.json}, {$ref: new.json}]")
    assert main(["both.yaml", "-o", "both.py"]) == 0
    module = load((tmp_path / "both.py").read_text())
    assert module.is_valid([["a"], [1]]) and not module.is_valid([["a"], ["a"]])
