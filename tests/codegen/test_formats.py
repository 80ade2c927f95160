"""Where `format` is asserted, and what it accepts."""

import json
import random
import subprocess
import sys

import jsonschema_rs
import pytest

import codegen
from codegen._drafts import FORMATS
from evopolicygym.authoring.sampling._draw import Drawer
from tests.codegen.support import assert_verdict, generated, load, run_codegen

DATE = {"type": "string", "format": "date"}
LATEST = "https://json-schema.org/draft/2020-12/schema"


@pytest.mark.parametrize(("draft", "count"), [("7", 676), ("6", 325), ("4", 219)])
def test_every_optional_format_test_passes(shared, draft, count):
    folder = shared / f"data/json-schema-test-suite/tests/draft{draft}/optional/format"
    passed = 0
    for group in (
        group for path in folder.glob("*.json") for group in json.loads(path.read_bytes())
    ):
        schema = codegen.resolve_schema(group["schema"], draft=draft)
        for case in group["tests"]:
            assert schema.accepts(case["data"]) == case["valid"], case["description"]
            passed += 1
    assert passed == count


def test_a_format_tells_alternatives_apart():
    module = generated(
        {"oneOf": [{"const": "none"}, {"type": "string", "format": "uri"}]}, draft="7"
    )
    for value, valid in [("none", True), ("https://example.org", True), ("no address", False)]:
        assert_verdict(module, value, valid)
    assert "in the format 'uri'" in str(module.errors("no address")[0])


def test_later_drafts_assert_only_when_asked():
    def asserts(schema, **options):
        return not generated(schema, **options).is_valid("2023-02-29")

    def under(base, vocabulary, is_required):
        wanted = {"validation": True, vocabulary: is_required}
        vocabularies = {f"{base.removesuffix('schema')}vocab/{k}": v for k, v in wanted.items()}
        resources = {"urn:meta": {"$schema": base, "$vocabulary": vocabularies}}
        return asserts(DATE | {"$schema": "urn:meta"}, resources=resources)

    assert [asserts(DATE, draft=draft) for draft in ("4", "2019-09", "2020-12")] == [1, 0, 0]
    assert asserts(DATE, assert_formats=True) and not asserts(DATE, draft="7", assert_formats=False)
    assert under(LATEST, "format-assertion", False) and not under(LATEST, "format-annotation", True)
    earlier = LATEST.replace("2020-12", "2019-09")
    assert under(earlier, "format", True) and not under(earlier, "format", False)


def test_the_setting_is_a_flag_and_a_key(tmp_path):
    (tmp_path / "day.json").write_text(json.dumps(DATE))
    assert not load(run_codegen(tmp_path, "day.json", "--assert-formats").stdout).is_valid("soon")
    (tmp_path / "pyproject.toml").write_text(
        "[tool.codegen]\nassert-formats = true\n"
        'schemas = [{source = "day.json", output = "day.py"}]\n'
    )
    assert run_codegen(tmp_path).returncode == 0
    script = (
        "import day, sys; assert 'jsonschema' not in sys.modules;"
        "assert day.is_valid('2024-02-29') and not day.is_valid('soon')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("name", sorted(FORMATS))
def test_a_space_is_sampled_within_its_format_and_agrees_with_another_validator(name):
    schema = {"type": "string", "format": name, "maxLength": 64}
    space, oracle = (
        codegen.compile_space(schema),
        jsonschema_rs.validator_for(schema, validate_formats=True),
    )
    drawer = Drawer(random.Random(0))
    drawer.allow_work()
    for text in (drawer.draw(codegen.resolve_space(space)) for _ in range(20)):
        assert text and space.is_valid(text) and oracle.is_valid(text)
        assert space.is_valid(f"{text} (~") is oracle.is_valid(f"{text} (~") is False
    for odd in ("", "\ud800", "\0", "9" * 60, "[" * 60):
        assert space.is_valid(odd) in (True, False)
