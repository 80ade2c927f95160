"""Import and export, read back by the real libraries."""

import json
import sys

import attrs
import minari
import numpy
import pyarrow.parquet
import pytest

from evopolicygym.errors import EvoPolicyGymError, InputError
from evopolicygym.policy import TensorValue
from evopolicygym.trajectory import (
    FORMATS,
    Added,
    RewardComponents,
    Sample,
    Store,
    assess_agentic_update,
    attach_rewards,
    export_trajectories,
    from_record,
    import_trajectories,
    read_trajectories,
    rollout,
    to_record,
)
from tests.trajectory.samples import (
    CARRIERS,
    VERSION,
    Showcase,
    plain,
    played,
    read_lines,
    with_tokens,
    write_lines,
)

LINES = "".join(json.dumps(plain(name), ensure_ascii=False) + "\n" for name in ("a", "汉\u2028"))


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode(),
        ("\n \n" + LINES.replace("\n", "\n\n")).encode(),
        LINES.replace("\n", "\r\n").encode("utf-8-sig"),
        LINES.replace("\n", "\r\n").encode("utf-16"),
        LINES.rstrip().encode(),
        LINES.replace('mask": 1', 'mask": 1.0').replace('version": 3', 'version": 3.0').encode(),
        json.dumps([plain("a"), plain("汉\u2028")], indent=1).encode(),
        (
            json.dumps(plain("a"), indent=1) + "\n" + json.dumps(plain("汉\u2028"), indent=1)
        ).encode(),
    ],
    ids=["clean", "blank", "bom-crlf", "utf-16", "no-newline", "floats", "array", "indented"],
)
def test_json_lines_go_in_and_out_without_loss(tmp_path, content):
    (tmp_path / "in.jsonl").write_bytes(content)

    assert import_trajectories(tmp_path / "in.jsonl", tmp_path / "s.db") == Added(2)
    export_trajectories(tmp_path / "s.db", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_bytes().splitlines()
    assert list(map(json.loads, lines)) == [plain("a"), plain("汉\u2028")]


def edited(old, new):
    line = json.dumps(plain("bad"))
    assert old in line
    return line.replace(old, new, 1).encode()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (json.dumps(plain()).encode()[:80], "not JSON"),
        (b"7", "expected a trajectory"),
        (b'{"trajectory_id": "\xe9"}', "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (edited('"bad"', r'"\ud800"'), "lone surrogate"),
        (edited('"safety": 0.0', '"safety": -1'), "/transitions/0/reward_components/safety: exp"),
        (edited('"task": 1.0', '"task": NaN'), "/transitions/1/reward_components/task: exp"),
        (edited(', "cost": 0.05', ""), "the property 'cost'"),
        (edited('"task_id"', '"taskid"'), "did you mean 'task_id'"),
        (edited('"policy_version": 3', '"policy_version": ' + "9" * 5000), "digits"),
        (edited('"value=4"', '{"$type": "what"}'), "/transitions/0/observation"),
        (json.dumps(plain(format_version=3, novelty=1)).encode(), "format version 3"),
        (json.dumps(plain("a", task_id="other")).encode(), "a different trajectory has the id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_nothing_is_imported(tmp_path, line, cause):
    source = tmp_path / "in.jsonl"
    source.write_bytes(LINES.encode() + b"\n" + line + b"\n" + json.dumps(plain("z")).encode())

    with pytest.raises(InputError, match=r"in\.jsonl, line 4: ") as caught:
        import_trajectories(source, tmp_path / "s.db")
    assert cause in str(caught.value)
    with Store(tmp_path / "s.db") as store:
        assert len(store) == 0


def test_parquet_has_a_typed_row_for_each_step(tmp_path):
    result = export_trajectories([with_tokens(), played(["lookup", {7}])], tmp_path / "out.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()

    assert (result.written, result.skipped) == (1, {"reward_not_ready": 1})
    assert table["previous_observation"] == ["ready", "value=4"]
    assert table["action"] == ["lookup", "submit:4"]
    assert table["reward"] == pytest.approx([0.15, 0.95])
    assert table["reward_cost"] == [0.05, 0.05]
    assert table["token_ids"] == [[10, 11], [12]]
    assert table["terminated"] == [False, True]


def picture(shade):
    return TensorValue.from_numpy(
        numpy.random.default_rng(shade).integers(0, 256, (32, 32, 3), "u1")
    )


SCENES = [{"image": picture(n), "speed": [n, 0.5], "mission": f"gö {n}"} for n in range(3)]


def test_structured_observations_keep_their_types_and_every_pixel(tmp_path, monkeypatch):
    samples = [Showcase(*SCENES).sample(action) for action in (1, 2)]
    export_trajectories(samples, tmp_path / "out.parquet")
    export_trajectories(samples, tmp_path / "scenes-v0", "minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("scenes-v0")
    row = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[0]

    assert row["observation"] == {**SCENES[1], "image": list(picture(1).data)}
    assert (dataset.total_episodes, dataset.total_steps) == (2, 4)
    episode = dataset[1]
    assert episode.observations["image"].tobytes() == b"".join(picture(n).data for n in range(3))
    assert episode.observations["speed"].tolist() == [scene["speed"] for scene in SCENES]
    assert episode.observations["mission"] == ["gö 0", "gö 1", "gö 2"]
    assert (episode.actions.ravel().tolist(), episode.rewards.tolist()) == ([2, 2], [1, 1])
    assert episode.terminations.tolist() == [False, True]
    (about,) = dataset.storage.get_episode_metadata([1])
    assert about["trajectory_id"] == samples[1].trajectory_id
    assert "seed" not in about


def test_values_without_one_type_become_json_text(tmp_path):
    samples = [Showcase(1, 2).sample(), Showcase(3, "four").sample()]
    version = samples[0].environment_version
    samples[1] = attrs.evolve(samples[1], environment_version=version, digest=None)
    export_trajectories(samples, tmp_path / "out.parquet")
    export_trajectories(samples, tmp_path / "out.minari")
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet")

    assert table["observation"].to_pylist() == ["2", '"four"']
    assert table.schema.metadata[b"evopolicygym.observation"] == b"json"
    assert table["action"].to_pylist() == [0, 0]
    assert minari.MinariDataset(tmp_path / "out.minari/data")[1].observations == ["3", '"four"']


def test_parquet_types_follow_the_schema(tmp_path):
    either = {"anyOf": [{"type": "integer"}, {"type": "string"}]}
    space = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {
            "hand": {"type": "array", "items": {"enum": ["A", "K", None]}},
            "money": {"type": ["number", "null"]},
            "either": either,
        },
        "additionalProperties": False,
    }
    benchmark = Showcase(
        {}, {"hand": [], "either": 1}, {"hand": ["A", None], "money": 2}, space=space
    )
    export_trajectories([benchmark.sample()], tmp_path / "out.parquet")

    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["observation"].to_pylist() == [
        {"hand": [], "money": None, "either": "1"},
        {"hand": ["A", None], "money": 2.0, "either": None},
    ]


def test_a_minari_dataset_is_of_one_environment(tmp_path):
    samples = [played(), played(max_steps=9)]
    with pytest.raises(InputError, match="--environment-version"):
        export_trajectories(samples, tmp_path / "out.minari")
    assert list(tmp_path.iterdir()) == []

    export_trajectories(samples, tmp_path / "out.minari", environment_version=VERSION)
    assert minari.MinariDataset(tmp_path / "out.minari/data")[0].actions == ["lookup", "submit:4"]


def test_token_rows_mask_what_the_model_did_not_write(tmp_path):
    samples = [with_tokens(), played()]
    result = export_trajectories(samples, tmp_path / "out.trl.jsonl")
    export_trajectories(samples, tmp_path / "out.verl.jsonl")
    (trl,), (verl,) = (read_lines(tmp_path / f"out.{name}.jsonl") for name in ("trl", "verl"))

    assert result.skipped == {"no_token_ids": 1}
    assert trl["prompt_ids"] == verl["prompt_ids"] == [1, 2]
    assert trl["completion_ids"] == verl["response_ids"] == [10, 11, 3, 4, 5, 12]
    assert trl["env_mask"] == verl["response_mask"] == [1, 1, 0, 0, 0, 1]
    assert trl["logprobs"] == verl["response_logprobs"] == [-0.1, -0.2, 0, 0, 0, -0.3]
    assert (verl["reward_score"], verl["num_turns"]) == (pytest.approx(1.1), 4)


def test_a_rewritten_prompt_still_gives_one_row(tmp_path):
    export_trajectories([with_tokens(1, 2, 99, 3)], tmp_path / "out.jsonl", "trl")

    (row,) = read_lines(tmp_path / "out.jsonl")
    assert (row["prompt_ids"], row["completion_ids"]) == ([1, 2, 99, 3], [12])
    assert (row["omitted_actions"], row["reward"]) == (1, pytest.approx(1.1))


def test_sft_has_the_conversation(tmp_path):
    export_trajectories([played()], tmp_path / "out.sft.jsonl")
    (row,) = read_lines(tmp_path / "out.sft.jsonl")

    assert [(each["role"], each["content"]) for each in row["messages"]] == [
        ("user", "ready"),
        ("assistant", "lookup"),
        ("user", "value=4"),
        ("assistant", "submit:4"),
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_only_json_lines_have_private_values(tmp_path, format):
    benchmark, out = Showcase("a", "b"), tmp_path / "out"
    episode = benchmark.episodes("train", seed=0, count=1)[0]
    sample = Sample("go", token_ids=[2], prompt_token_ids=[1])
    trajectory = rollout(benchmark, episode, lambda _: sample, policy_version=0)
    export_trajectories([trajectory], out, format)

    files = [path for path in (out, *out.glob("**/*")) if path.is_file()]
    content = b"".join(path.read_bytes() for path in files)
    if format == "parquet":
        content = repr(pyarrow.parquet.read_table(out).to_pydict()).encode()
    secrets = (b"987654321", b"hidden-goal", b"private-metric")
    assert [secret in content for secret in secrets] == [format == "jsonl"] * 3


@pytest.mark.parametrize("name", ["out.atif", "out.atif.jsonl"])
def test_atif_keeps_all_but_the_private_fields(tmp_path, name):
    samples = [
        with_tokens(),
        with_tokens(7, 8),
        played(["lookup", 7]),
        played([7]),
        Showcase(*CARRIERS).sample({"message": 1}),
        from_record(plain("../outside", consumed_by="u")),
    ]
    export_trajectories(samples, tmp_path / name)
    expected = list(map(to_record, samples))
    for record in expected:
        record.pop("episode", None)
        for step in record["transitions"]:
            step.pop("metrics", None)
    back = list(read_trajectories(tmp_path / name))

    assert list(map(to_record, back)) == expected
    assert assess_agentic_update(back[0], VERSION, 3)["eligible"]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_atif_has_whole_prompts_and_notices_an_edit(tmp_path):
    path = tmp_path / "one.json"
    export_trajectories([with_tokens()], path)
    document = json.loads(path.read_text())

    assert document["schema_version"] == "ATIF-v1.7"
    assert [(step["step_id"], step["source"]) for step in document["steps"]] == list(
        enumerate(["user", "agent", "system", "agent"], 1)
    )
    assert document["steps"][3]["metrics"]["prompt_token_ids"] == [1, 2, 10, 11, 3, 4, 5]
    path.write_text(path.read_text().replace("value=4", "value=5"))
    (back,) = read_trajectories(path)
    assert assess_agentic_update(back, VERSION, 3)["reason"] == "invalid_action_evidence"


def test_real_atif_files_come_back_unchanged_and_are_not_eligible(shared, tmp_path):
    folder, store = shared / "data" / "atif", tmp_path / "s.db"
    assert import_trajectories(folder, store) == Added(4)
    export_trajectories(store, tmp_path / "out.atif.jsonl")
    export_trajectories(store, tmp_path / "out.sft.jsonl")
    imported = list(read_trajectories(store))

    originals = [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]
    assert read_lines(tmp_path / "out.atif.jsonl") == originals
    assert [len(each.transitions) for each in imported] == [2, 2, 4, 3]  # no copied context
    assert {assess_agentic_update(t, "unknown", 0)["reason"] for t in imported} == {
        "reward_not_ready"
    }
    chat = read_lines(tmp_path / "out.sft.jsonl")[0]
    assert [each["role"] for each in chat["messages"][-3:]] == ["assistant", "tool", "assistant"]
    assert chat["tools"] == originals[0]["agent"]["tool_definitions"]

    rewards = [RewardComponents(1, 0, 0, 0)] * 2
    rewarded = attach_rewards(imported[0], rewards, verifier_version="v", termination_reason="ok")
    assert assess_agentic_update(rewarded, "unknown", 0)["eligible"]
    export_trajectories([rewarded], tmp_path / "rewarded.json")
    assert list(read_trajectories(tmp_path / "rewarded.json")) == [rewarded]


def test_bad_atif_names_the_place(tmp_path):
    document = {"schema_version": "ATIF-v1.7", "agent": {"name": "a", "version": "1"}}
    path = write_lines(tmp_path / "a.json", [{**document, "steps": [{"step_id": 1}]}])

    with pytest.raises(InputError, match=r"a\.json, line 1: not valid ATIF: /steps/0"):
        list(read_trajectories(path))


def test_an_export_that_fails_or_would_destroy_data_changes_nothing(tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [plain(), {"trajectory_id": "x"}])
    old = write_lines(tmp_path / "old.jsonl", [plain("old")])
    import_trajectories(old, tmp_path / "s.db")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    for arguments, cause in [
        ((source, old), "line 2"),
        ((old, old), "is the source"),
        ((old, tmp_path / "s.db", "jsonl"), "is a database"),
        ((old, tmp_path, "atif"), "not empty"),
        ((old, tmp_path / "out.csv"), "implies no format"),
        (([plain("a"), plain("b")], tmp_path / "two.json"), "holds one trajectory"),
    ]:
        with pytest.raises(InputError, match=cause):
            export_trajectories(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_missing_library_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(EvoPolicyGymError, match="pip install minari h5py pillow"):
        export_trajectories([plain()], tmp_path / "out.minari")
