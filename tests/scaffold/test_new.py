import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from evopolicygym.errors import BenchmarkError, InputError
from evopolicygym.scaffold import new_benchmark

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def run(command, folder, *paths):
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(map(str, [*paths, HERE])),
    }
    words = shlex.split(command)
    return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)


def load(path):
    return YAML(typ="safe", pure=True).load(path)


def contents(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


@pytest.fixture
def derive(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(HERE)

    def derive(gymnasium_id):
        made = new_benchmark(tmp_path / "new" / "toy", from_gymnasium=gymnasium_id)
        return load(made.directory / "src/toy/benchmark.yaml"), " ".join(made.notes)

    return derive


@pytest.mark.parametrize("options", ["", "--tasks", "--from-gymnasium toy_envs:toys/Everything-v0"])
def test_a_new_project_passes_its_own_workflow(tmp_path, options):
    done = run(f"evopolicygym new my-maze --json {options}", tmp_path)
    assert done.returncode == 0, done.stderr
    made, project = json.loads(done.stdout), tmp_path / "my-maze"
    assert (made["name"], made["target"]) == ("my-maze", "my_maze:MyMazeBenchmark")
    assert made["files"] == [path for path in contents(project) if (project / path).is_file()]

    steps = load(project / ".github/workflows/ci.yml")["jobs"]["check"]["steps"]
    install, *commands = [step["run"] for step in steps if "run" in step]
    assert install.endswith("pip install -r requirements.txt")
    assert len(commands) == 5
    for command in [*commands, "ruff format --check", "ruff check"]:
        done = run(command.replace("my-maze", made["target"]), project, project / "src")
        assert done.returncode == 0, command + done.stdout + done.stderr


def test_the_hook_fails_while_generated_files_are_stale(tmp_path):
    project = new_benchmark(tmp_path / "maze").directory
    [hook] = load(project / ".pre-commit-config.yaml")["repos"][0]["hooks"]
    source = project / "src/maze/benchmark.yaml"
    source.write_text(source.read_text().replace("[left, right]", "[left, right, wait]", 1))

    done = run(hook["entry"], project)
    assert done.returncode == 1
    assert "maze_types/__init__.py is stale" in done.stderr


NAMES = {
    "Maze.v2/": ("Maze.v2", "maze_v2:MazeV2Benchmark"),
    "deep/er/My Maze": ("my_maze", "my_maze:MyMazeBenchmark"),
    "2048": ("2048", "env_2048:Env2048Benchmark"),
    "class": ("class", "class_benchmark:ClassBenchmark"),
    "random": ("random", "random_benchmark:RandomBenchmark"),
    "numpy": ("numpy", "numpy_benchmark:NumpyBenchmark"),
    "schema": ("schema", "schema:SchemaBenchmark"),
    "cartpole": ("cartpole_benchmark", "cartpole_benchmark:CartpoleBenchmark"),
    "cafe\u0301": ("café", "cafe:CafeBenchmark"),
    "Größe": ("Größe", "grosse:GrosseBenchmark"),
    "迷宫": ("迷宫", None),
    '-a"""$(b)\n${c}\'': ("a_b_c", "a_b_c:ABCBenchmark"),
    "x" * 255: ("x" * 255, None),
}


def test_any_name_gives_a_package_that_imports(tmp_path):
    made = [new_benchmark(f"{tmp_path}/{name}") for name in NAMES]

    for each, (name, target) in zip(made, NAMES.values(), strict=True):
        project = tomllib.loads((each.directory / "pyproject.toml").read_text("utf-8"))["project"]
        assert project["entry-points"]["evopolicygym.benchmarks"] == {name: target or each.target}
        assert project["name"].isascii()
    script = "import pkgutil, sys; [pkgutil.resolve_name(t)().spec for t in sys.argv[1:]]"
    command = shlex.join(["python", "-c", script, *(each.target for each in made)])
    done = run(command, tmp_path, *(each.directory / "src" for each in made))
    assert done.returncode == 0, done.stderr


def test_it_fills_the_working_directory_and_keeps_hidden_entries(tmp_path, monkeypatch):
    (tmp_path / "maze/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "maze")

    assert new_benchmark(".").name == "maze"
    assert {".git", "pyproject.toml"} <= set(os.listdir())


@pytest.mark.parametrize(
    ("existing", "arguments", "message"),
    [
        ("maze/notes.txt", "maze", "already holds 'notes.txt'"),
        ("maze/.gitignore", "maze", "already holds '.gitignore'"),
        ("maze", "maze/inner", "is not a directory"),
        ("other", "a/+++", "give --name"),
        ("other", "''", "empty"),
        ("other", "a/b --from-gymnasium CartPol-v1", "Did you mean: `CartPole`"),
        ("other", "a/b --from-gymnasium MiniGrid-Empty-5x5-v0", "module:MiniGrid-Empty-5x5-v0"),
        ("other", "a/b --from-gymnasium no_such_module:X-v0", "no_such_module"),
        ("other", "a/b --from-gymnasium a:b:c", "expected ID or module:ID"),
        ("other", "a/b --from-gymnasium toy_envs:toys/Opaque-v0", "action_space/route: "),
    ],
)
def test_bad_input_is_named_and_changes_nothing(tmp_path, existing, arguments, message):
    (tmp_path / existing).parent.mkdir(exist_ok=True)
    (tmp_path / existing).write_text("mine")
    before = contents(tmp_path)
    done = run(f"evopolicygym new {arguments}", tmp_path)

    assert done.returncode == 2
    assert message in done.stderr and "Traceback" not in done.stderr
    assert contents(tmp_path) == before and (tmp_path / existing).read_text() == "mine"


def test_an_interruption_while_moving_in_leaves_nothing(tmp_path, monkeypatch):
    rename = Path.rename

    def interrupted(path, target):
        if path.name == "tests":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        new_benchmark(tmp_path / "deep/maze")
    assert contents(tmp_path) == []


def requirement(made):
    lines = (made.directory / "requirements.txt").read_text().splitlines()
    toolkit, project = (line for line in lines if not line.startswith("#"))
    assert project == "-e .[test]"
    return toolkit


@pytest.mark.parametrize(
    ("source", "url"),
    [
        (str(ROOT), ROOT.resolve().as_uri()),
        ("git+https://example.org/a.git@v1", "git+https://example.org/a.git@v1"),
        ("git+file:///srv/a", "git+file://localhost/srv/a"),
        ("https://example.org/a", "git+https://example.org/a"),
        ("git@example.org:me/a.git", "git+ssh://git@example.org/me/a.git"),
    ],
)
def test_the_toolkit_comes_from_where_the_user_says(tmp_path, source, url):
    assert requirement(new_benchmark(tmp_path, toolkit=source)) == f"evopolicygym @ {url}"


@pytest.mark.parametrize(
    "source",
    [
        "evopolicygym==0.3",
        "https://me:token@example.org/a",
        "https://example.org/a\n--pre",
        "ftp://a",
    ],
)
def test_a_bad_toolkit_is_refused(tmp_path, source):
    with pytest.raises(InputError, match="--toolkit"):
        new_benchmark(tmp_path, toolkit=source)


@pytest.mark.parametrize(
    ("record", "line"),
    [
        ({"url": "file:///a", "dir_info": {"editable": True}}, "-e file:///a"),
        ({"url": "file:///a.whl", "archive_info": {}}, "evopolicygym @ file:///a.whl"),
        (
            {"url": "https://example.org/a", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "evopolicygym @ git+https://example.org/a@abc",
        ),
        (None, "evopolicygym @ file:///path/to/evopolicygym"),
    ],
)
def test_the_toolkit_defaults_to_the_recorded_source(tmp_path, monkeypatch, record, line):
    installed = tmp_path / "site/evopolicygym-0.3.0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: evopolicygym\nVersion: 0.3.0\n")
    if record:
        (installed / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.syspath_prepend(installed.parent)

    assert requirement(new_benchmark(tmp_path / "maze")) == line


@pytest.mark.parametrize(
    ("gymnasium_id", "horizon", "failure_return"),
    [
        ("toy_envs:toys/Costly-v3", 10, -2 * 9 - 50),
        ("toy_envs:toys/Fuel-v0", 10, -6.7),
        ("toy_envs:toys/Endless-v0", 1000, -1000),
        ("toy_envs:toys/Silent-v0", 1500, 0),
        ("toy_envs:toys/Slow-v0", 3000, 0),
        ("toy_envs:toys/Road-v0", 500, 0),
        ("toy_envs:toys/Arcade-v0", 27_000, 0),
        ("Blackjack-v1", 1000, -1),
        ("minigrid:MiniGrid-Empty-5x5-v0", 100, 0),
    ],
)
def test_the_horizon_and_a_failure_that_never_pays(derive, gymnasium_id, horizon, failure_return):
    file, notes = derive(gymnasium_id)

    assert file["max_episode_steps"] == horizon
    assert file["failure_return"] == pytest.approx(failure_return, abs=0.11)
    assert ("no time limit" in notes) == (horizon in (1000, 3000))


def test_a_cost_that_the_estimate_missed_gives_no_score_that_crashing_beats(tmp_path):
    assert not run(
        "evopolicygym new toy --from-gymnasium toy_envs:toys/Trap-v0", tmp_path
    ).returncode
    source, counter = tmp_path / "toy/src", tmp_path / "counter"
    counter.mkdir()
    (counter / "policy.py").write_text(
        "import itertools, types\n"
        "def make_policy(context):\n"
        "    steps = itertools.count(1)\n"
        "    return types.SimpleNamespace(act=lambda _: next(steps))\n"
    )
    evaluate = "evopolicygym evaluate toy:ToyBenchmark counter --json"

    done = run(evaluate, tmp_path, source)
    assert done.returncode == 1 and "score" not in json.loads(done.stdout)
    assert "an Episode scored -50 and a failure scores 0" in done.stderr

    file = source / "toy/benchmark.yaml"
    file.write_text(file.read_text().replace("failure_return: 0", "failure_return: -50"))
    assert not run("python -m codegen", tmp_path / "toy").returncode
    assert json.loads(run(evaluate, tmp_path, source).stdout)["score"] == -50


def test_check_names_a_failure_return_that_is_enforced_and_too_kind(tmp_path):
    project = new_benchmark(tmp_path / "maze").directory
    file = project / "src/maze/benchmark.yaml"
    file.write_text(file.read_text().replace("failure_return: -20", "failure_return: 5"))
    assert not run("python -m codegen", project).returncode

    done = run("evopolicygym check maze:MazeBenchmark --json", project)
    assert {each["code"] for each in json.loads(done.stdout)["issues"]} == {
        "scoring.failure_rewarded"
    }


@pytest.mark.filterwarnings("ignore:.*unversioned")
def test_the_version_is_pinned(derive):
    file, _ = derive("toy_envs:toys/Costly")

    assert file["id"] == "toy/toys/Costly-v3/mean-return-v1"
    assert file["gymnasium"] == {"id": "toy_envs:toys/Costly-v3"}


@pytest.mark.parametrize("name", ["Ragged", "Strict", "Free"])
def test_what_is_derived_passes_the_check_and_its_baseline_plays(derive, tmp_path, name):
    derive(f"toy_envs:toys/{name}-v0")
    source = tmp_path / "new/toy/src"
    checked = run("evopolicygym check toy:ToyBenchmark", tmp_path, source)
    assert checked.returncode == 0, checked.stdout
    played = run("evopolicygym evaluate toy:ToyBenchmark --json", tmp_path, source)
    assert json.loads(played.stdout)["episodes"][0]["status"] == "completed"


@pytest.mark.parametrize(("name", "refuses"), [("Strict", True), ("Lenient", False)])
def test_each_key_of_info_is_kept_or_named(derive, name, refuses):
    file, notes = derive(f"toy_envs:toys/{name}-v0")

    assert file["gymnasium"]["info"] == {"action_mask": "observation", "is_success": "metrics"}
    assert file["gymnasium"].get("refuse_masked", False) is refuses
    assert file["action_mask"] == "action_mask" and "also gives 'prob' in `info`" in notes


def test_a_simulator_that_fails_on_its_own_largest_actions_gets_a_note(derive):
    assert "a reward of -inf" in derive("toy_envs:toys/Squared-v0")[1]


def test_bounds_admit_their_float32_edges_and_infinity_is_no_bound(derive):
    file, _ = derive("toy_envs:toys/Everything-v0")

    assert file["action_space"]["properties"]["edges"]["prefixItems"] == [
        {"type": "number", "minimum": 0.699999988079071, "maximum": 0.9},
        {"type": "number", "minimum": -0.10000000149011612, "maximum": 3.4028234663852886e38},
    ]


def test_bounds_that_the_simulator_breaks_are_left_out(derive):
    file, notes = derive("toy_envs:toys/Liar-v0")
    fields = file["observation_space"]["properties"]

    assert fields["kept"]["items"] == {"type": "number", "minimum": 0, "maximum": 1}
    assert fields["broken"]["items"] == {"type": "number"}
    assert "'observation_space/broken'" in notes


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Crash", "playing .* failed"),
        ("Misshapen", "left its own observation"),
        ("Far", "infinite or NaN"),
    ],
)
def test_a_broken_environment_leaves_nothing(derive, tmp_path, name, message):
    with pytest.raises(BenchmarkError, match=message):
        derive(f"toy_envs:toys/{name}-v0")
    assert contents(tmp_path) == []
