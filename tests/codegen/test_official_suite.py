"""The official JSON Schema tests, and real schemas with their instances."""

import json
import typing

import attrs
import pytest

import codegen
from codegen.runtime import Json
from tests.codegen.support import assert_clean, assert_verdict, heat, load

REAL_SCHEMAS = [
    "dependabot-2.0",
    "github-workflow",
    "jfrog-pipelines",
    "liquibase",
    "openhab-5.1",
    "pubspec",
    "unist",
    "yamllint",
]


def read(path):
    return json.loads(path.read_bytes())


def required_tests(shared, draft):
    """Each schema, with the options to read it by and its cases."""
    suite = shared / "data/json-schema-test-suite"
    resources = {
        f"http://localhost:1234/{path.relative_to(suite / 'remotes').as_posix()}": read(path)
        for path in (suite / "remotes").rglob("*.json")
    }
    for path in sorted((suite / f"tests/draft{draft}").glob("*.json")):
        for group in read(path):
            yield group["schema"], {"draft": draft, "resources": resources}, group["tests"]


@pytest.mark.filterwarnings("ignore::codegen.SchemaWarning")
@pytest.mark.parametrize(("draft", "count"), [("2020-12", 1299), ("7", 927)])
def test_every_required_test_passes_with_clean_modules(shared, tmp_path, draft, count):
    sources, passed = [], 0
    for schema, options, cases in required_tests(shared, draft):
        sources.append(codegen.generate(schema, **options))
        module = heat(load(sources[-1]))
        for case in cases:
            assert_verdict(module, case["data"], case["valid"])
            passed += 1
    assert passed == count
    assert_clean(tmp_path, sources)


@pytest.mark.parametrize(("draft", "count"), [("2019-09", 1259), ("6", 839), ("4", 618)])
def test_every_required_test_of_the_other_drafts_passes(shared, draft, count):
    """Drafts differ only in how they are read, so the same checks are compiled in memory."""
    passed = 0
    for schema, options, cases in required_tests(shared, draft):
        resolved = codegen.resolve_schema(schema, **options)
        passed += sum(resolved.accepts(case["data"]) == case["valid"] for case in cases)
    assert passed == count


def test_cases_that_other_generators_got_wrong(shared, tmp_path):
    sources = []
    for path in sorted((shared / "data/schema-cases").glob("*.json")):
        case = read(path)
        sources.append(codegen.generate(case["schema"]))
        module = load(sources[-1])
        for verdict in ("valid", "invalid"):
            for value in case[verdict]:
                assert_verdict(module, value, verdict == "valid")
    assert len(sources) == 11
    assert_clean(tmp_path, sources)


@pytest.mark.filterwarnings("ignore::codegen.SchemaWarning")
def test_real_schemas(shared, tmp_path):
    sources, instances, fields = [], 0, []
    for name in REAL_SCHEMAS:
        folder = shared / "data/schemastore" / name
        sources.append(codegen.generate(read(folder / "schema.json")))
        module = heat(load(sources[-1]))
        for path in folder.glob("*valid.jsonl"):
            for line in path.read_bytes().splitlines():
                assert_verdict(module, json.loads(line), path.stem == "valid")
                instances += 1
        for cls in filter(attrs.has, (getattr(module, name) for name in module.__all__)):
            hints = typing.get_type_hints(cls, {"Json": Json, **vars(module)})
            fields += [field.type for field in attrs.fields(cls) if field.name in hints]
    assert instances == 332
    assert sum(annotation.startswith("Json") for annotation in fields) < len(fields) / 20
    assert_clean(tmp_path, sources)
