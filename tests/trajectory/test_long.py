"""An Episode that does not fit in memory is kept on the disk, and is otherwise like any other."""

import copy
import json
import os
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import attrs
import pyarrow.parquet
import pytest

from evopolicygym import Episode
from evopolicygym._records import paging
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.errors import InputError, StoreError
from evopolicygym.trajectory import (
    Recorder,
    Sample,
    Store,
    Transcript,
    Transitions,
    _long_lines,
    _sources,
    assess_agentic_update,
    export_trajectories,
    read_trajectories,
    replay,
    seal,
    to_record,
    training_rows,
)
from evopolicygym.trajectory._store import bodies
from tests.trajectory.noise import Noise


@pytest.fixture
def shrink(monkeypatch):
    """Makes a short Episode count as a long one."""

    def shrink():
        for module in (paging, bodies):
            monkeypatch.setattr(module, "HELD_BYTES", 1000)
            monkeypatch.setattr(module, "CHUNK_BYTES", 900)
        monkeypatch.setattr(_sources, "_LONG_LINE", 1000)
        monkeypatch.setattr(_long_lines, "CHUNK_BYTES", 7)

    return shrink


def play(ending="end", steps=200):
    benchmark = Noise(steps)
    transcript = Transcript(benchmark, policy_version=0)
    options = {"sinks": [transcript], "keep_record": True, "forgiving": ending == "forgiven"}
    with Episode(benchmark, EpisodeSpec(0), **options) as episode:
        episode.reset()
        turn = 0
        while not episode.done:
            turn += 1
            is_wrong = {"refused": turn == 150, "forgiven": turn % 3 == 1}.get(ending)
            if ending == "cut" and turn == 150:
                episode.cut("action_exhausted")
                break
            prompt = [7] * 2 * (turn % 90 + 1)
            transcript.note(Sample(0, token_ids=[7], logprobs=[-0.5], prompt_token_ids=prompt))
            episode.step("wrong" if is_wrong else (turn, "go"))
        record = episode.finish().record
    return seal(attrs.evolve(transcript.trajectory, trajectory_id="t")), record


@pytest.mark.parametrize("ending", ["end", "cut", "refused", "forgiven"])
def test_it_has_the_same_record_digest_and_exports(shrink, tmp_path, ending):
    short, short_record = play(ending)
    export_trajectories([short], tmp_path / "short.parquet")
    shrink()
    long, long_record = play(ending)
    with Store(tmp_path / "s.db", create=True) as store:
        store.add([long])
        (stored,) = store
    for name in ("long.jsonl", "long.parquet"):
        export_trajectories(tmp_path / "s.db", tmp_path / name)

    assert stored.transitions.is_paged and len(list(stored.transitions.pieces())) > 20
    assert long.transitions.is_paged and not short.transitions.is_paged
    assert long == stored == short == next(read_trajectories(tmp_path / "long.jsonl"))
    assert long_record == short_record == pickle.loads(pickle.dumps(long_record))
    assert copy.deepcopy(stored) == short and type(long_record.transitions) is not tuple
    assert assess_agentic_update(stored, short.environment_version, 0)["eligible"]
    assert training_rows([stored]) == training_rows([short])
    tables = [
        pyarrow.parquet.read_table(tmp_path / f"{name}.parquet") for name in ("short", "long")
    ]
    assert tables[0].equals(tables[1])
    assert ending == "forgiven" or replay(stored, Noise()) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_long_lines_are_read_as_short_ones_are(shrink, tmp_path, encoding):
    record = to_record(play(steps=20)[0])
    record |= {"events": [{"after_steps": 20, "source": "user", "content": "汉😀"}], "score": 1e-05}
    lines = [json.dumps(record, sort_keys=True), json.dumps(record, ensure_ascii=False) * 2]
    (path := tmp_path / "in.jsonl").write_text("\r\n\r\n".join(lines), encoding)
    expected = list(read_trajectories(path))
    shrink()
    found = list(read_trajectories(path))
    assert found == expected and [each.transitions.is_paged for each in found] == [True] * 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"terminated": true', '"terminated": 1', "line 2: /transitions/19/terminated: expected"),
        ('"terminated": true', '"terminated": tru', r"line 2: it is not JSON: .*\(column \d{4}\)"),
        ('"task_id"', '"task"', "line 2: /task"),
        ("}], ", "},], ", "line 2: it is not JSON"),
        ("}], ", "}]\n", "line 2: it is not JSON"),
        ('"text"', '"\\ud800"', "line 2: it has text with a lone surrogate"),
    ],
)
def test_a_fault_in_a_long_line_has_its_place(shrink, tmp_path, old, new, message):
    line = json.dumps(to_record(play(steps=20)[0]))
    (path := tmp_path / "in.jsonl").write_text(f"{line}\n{line.replace(old, new)}\n")
    shrink()
    with pytest.raises(InputError, match=message):
        list(read_trajectories(path))


def test_a_recorder_takes_a_record_that_is_on_the_disk(shrink, tmp_path):
    expected, _ = play()
    shrink()
    with Recorder(tmp_path / "s.db", Noise()) as recorder:
        recorder.on_record(play()[1])
    (found,) = read_trajectories(tmp_path / "s.db")
    for name in ("action", "observation", "task", "tool_error", "terminated"):
        assert found.transitions.column(name) == expected.transitions.column(name)


def test_a_large_import_is_chunked_judged_and_checked(shrink, tmp_path):
    trajectory, _ = play()
    columns = dict(trajectory.transitions.columns)
    columns["observation"] = (*columns["observation"][:170], "?", *columns["observation"][171:])
    edited = attrs.evolve(trajectory, trajectory_id="e", transitions=Transitions(200, columns))
    shrink()
    with Store(tmp_path / "s.db", create=True) as store:
        store.add([trajectory, edited])
        store.judge("j", {"t": 2})
        assert store["t"].transitions.is_paged and replay(store["t"], Noise()) is None
        assert replay(store["e"], Noise()).step_index == 170
        assert not assess_agentic_update(store["e"], edited.environment_version, 0)["eligible"]
        with closing(sqlite3.connect(store.path)) as connection, connection:
            connection.execute("UPDATE chunks SET content = substr(content, 2) WHERE number = 3")
        with pytest.raises(StoreError, match="t is damaged"):
            store["t"]


def test_the_digest_holds_for_each_length_of_array_header(shrink):
    shrink()
    for length in (15, 16, 2**16 - 1, 2**16):
        column = (1.0,) * length
        paged = paging.Paged(
            [paging.Chunk.of(column[:3]), paging.Chunk.of(column[3:])], [3, length]
        )
        short, long = (
            seal(attrs.evolve(play(steps=1)[0], transitions=Transitions(length, {"task": each})))
            for each in (column, paged)
        )
        assert short.digest == long.digest


def test_many_long_records_share_a_file_which_goes_with_the_last(shrink):
    def temporary_files():
        links = []
        for each in Path("/proc/self/fd").iterdir():
            with suppress(FileNotFoundError):
                links.append(os.readlink(each))
        return sum(link.endswith("(deleted)") for link in links)

    shrink()
    before = temporary_files()
    records = [play(steps=30)[1] for _ in range(10)]
    assert temporary_files() <= before + 1
    del records
    assert temporary_files() <= before


# In a process of its own, since a child's peak starts from its parent's size.
PEAK = """import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "evopolicygym", *sys.argv[1:]], check=True, stdout=2)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


@pytest.mark.parametrize("workers", [1, 2])
def test_memory_stays_flat_through_the_commands(tmp_path, workers):
    (tmp_path / "policy").mkdir()
    (tmp_path / "policy/policy.py").write_text(
        "class Policy:\n    def act(self, o): return 0\ndef make_policy(c): return Policy()\n"
    )
    path = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}

    def megabytes(words):
        line = [sys.executable, "-c", PEAK, *words.split()]
        return json.loads(subprocess.check_output(line, cwd=tmp_path, env=path))

    def peaks(steps):
        benchmark = f"{Noise.__module__}:Noise --param size=100000 --param steps={steps}"
        record = f"--episodes 1 --workers {workers} --record {steps}.db"
        yield megabytes(f"evaluate {benchmark} policy {record}")
        if workers == 1:
            yield megabytes(f"trajectories replay {steps}.db --benchmark {benchmark}")
            yield megabytes(f"trajectories export {steps}.db out.jsonl")
            yield megabytes(f"trajectories import out.jsonl copy-{steps}.db")

    for short, long in zip(peaks(200), peaks(800), strict=True):
        assert long < short + 20  # and it has 60 MB more
