"""What an environment version covers, and what it leaves out."""

import importlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from lookup_submit import LookupSubmitBenchmark

from evopolicygym._versions import digests
from evopolicygym.trajectory import (
    Store,
    export_trajectories,
    rollout_actions,
    version_difference,
    version_of,
)
from tests.versions.support import SINGLE, importable, installed, rewarding, version, write

POLICY = "def make_policy(context): ...\n"
LAYOUTS = {"package": "game/__init__.py", "module": "game.py"}


@pytest.fixture(params=LAYOUTS)
def main(request, tmp_path):
    """The file of the Benchmark's class."""
    return tmp_path / LAYOUTS[request.param]


def after(folder, files, **options):
    """What differs once the files are written."""
    before = version(folder, **options)
    return version_difference(before, version(write(folder, files), **options))


def sample():
    benchmark = LookupSubmitBenchmark()
    [episode] = benchmark.episodes("train", seed=0, count=1)
    return rollout_actions(benchmark, episode, ["lookup"], policy_version=0)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: f"# A comment.\n\n\n{text}",
        lambda text: text.replace("A game of one step.", "Other words."),
        lambda text: text.replace("def reset(self):", 'def reset(self,):\n        "Starts."'),
        lambda text: text.replace("reward(), True)", "\n (reward()),\n True,\n)").replace(
            '"any"', "'any'"
        ),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text + 'if __name__ == "__main__":\n    import other\n',
        lambda text: text + "def baseline_program():\n    return HERE / 'other.py'\n",
    ],
)
def test_wording_and_layout_do_not_count(tmp_path, main, edit):
    write(main.parent, {main.name: SINGLE, "other.py": "x = 1"})
    assert after(tmp_path, {main: edit(SINGLE)}) == ""


def test_a_constant_counts_and_the_path_does_not(tmp_path, main, tmp_path_factory):
    write(tmp_path, {main: SINGLE})
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("elsewhere") / "copy")
    assert version(copy) == version(tmp_path)
    edited = SINGLE.replace("REWARD = 1.0", "REWARD = 1")
    assert after(tmp_path, {main: edited}) == main.relative_to(tmp_path).as_posix()


def test_what_lies_beside_the_code_does_not_count(tmp_path, main):
    body = "return len([*HERE.glob('*.jsonl'), *HERE.glob('*.db'), *(HERE / 'maps').iterdir()])"
    write(main.parent, {main.name: rewarding(body), "maps/a.txt": "a"})
    before = version(tmp_path)
    names = """README.md notes.txt results.json train.py test_game.py tests/test_a.py train.log
        __pycache__/a.pyc out/model.pt maps/README.md maps/.DS_Store maps/a.txt~ metrics.csv"""
    write(main.parent, dict.fromkeys(names.split(), "1") | {"baseline/policy.py": POLICY})
    with Store(main.parent / "rollouts.db", create=True) as store:
        store.add([sample()])
        assert version(tmp_path) == before
        for name in ("all.jsonl", "all.atif.jsonl", "maps/all.parquet"):
            export_trajectories(store, main.parent / name)
    assert version(tmp_path) == before


@pytest.mark.parametrize(
    ("body", "file"),
    [
        ("return (HERE / 'weights.csv').read_text()", "weights.csv"),
        ("return open(Path(__file__).with_name('weights')).read()", "weights"),
        ("return Path(__file__).with_suffix('.txt').read_text()", "game.txt"),
        ("import os\nreturn os.path.join(HERE, 'data', 'deep', 'a.bin')", "data/deep/a.bin"),
        ("return HERE / 'levels' / f'{REWARD}.txt'", "levels/1.txt"),
        ("return HERE / f'level_{REWARD}.txt'", "level_1.txt"),
        ("name = 'level%d.txt' % 1\nreturn HERE / name", "level1.txt"),
        ("return HERE / 'maps/{}.map'.format(1)", "maps/1.map"),
        ("return [HERE / name for name in ('easy', 'hard')]", "hard/a.txt"),
        ("return list(HERE.glob('*.map'))", "a.map"),
        ("return list(HERE.rglob('*.map'))", "x/y/a.map"),
        ("return list(HERE.iterdir())", "anything.dat"),
        ("return (HERE / 'model.xml').read_text()", "meshes/arm.stl"),
    ],
)
def test_a_file_that_the_code_names_counts_without_its_line_endings(tmp_path, main, body, file):
    model = {"model.xml": '<compiler meshdir="meshes"/>'}
    write(main.parent, {main.name: rewarding(body), file: "1\n2\n", **model})
    assert after(tmp_path, {main.parent / file: "1\r\n2\r\n"}) == ""
    assert after(tmp_path, {main.parent / file: "1\n3\n"}).endswith(file)


@pytest.mark.parametrize(
    ("name", "first", "same", "other"),
    [
        ("a.json", '{"a": [1, 2]}', '{\n "a":[1,\n2]}\n', '{"a": [2, 1]}'),
        ("a.toml", "a = 1", "# why\na=1\n", "a = 1.0"),
        ("a.yaml", "a: [1, 2]", "# why\na:\n  - 1\n  - 2\n", "a: ['1', 2]"),
        ("a.bin", b"\0\r\n", b"\0\r\n", b"\0\n"),
    ],
)
def test_data_counts_by_its_meaning(tmp_path, name, first, same, other):
    write(tmp_path, {"game.py": rewarding(f"return HERE / {name!r}"), name: first})
    assert after(tmp_path, {name: same}) == ""
    assert after(tmp_path, {name: other}) == name


def test_a_database_counts_and_a_file_that_is_only_written_does_not(tmp_path):
    body = "open(HERE / 'moves.txt', 'a').write('x')\nreturn HERE / 'shop.db'"
    write(tmp_path, {"game.py": rewarding(body)})
    assert after(tmp_path, {"moves.txt": "x"}) == ""
    before = version(tmp_path)
    sqlite3.connect(tmp_path / "shop.db").execute("CREATE TABLE a (b)").connection.close()
    assert version_difference(before, version(tmp_path)) == "shop.db (added)"


def test_data_away_from_the_code_counts(tmp_path, monkeypatch):
    body = f"open('words.txt'), HERE.parent.parent / 'assets', Path({str(tmp_path / 'far/maps')!r})"
    files = ["here/words.txt", "assets/a.txt", "far/maps/a.txt"]
    write(tmp_path, {"src/game/__init__.py": rewarding(body), **dict.fromkeys(files, "1")})
    monkeypatch.chdir(tmp_path / "here")
    for file in files:
        assert after(tmp_path / "src", {tmp_path / file: "2"}) == file


def test_a_word_is_not_taken_for_a_folder_beside_a_module(tmp_path):
    write(tmp_path, {"game.py": rewarding("return len('train') / REWARD")})
    assert after(tmp_path, {"train/model.pt": "1"}) == ""


def test_many_files_are_one_part(tmp_path):
    levels = {f"levels/{number}.txt": "" for number in range(100)}
    write(tmp_path, {"game.py": rewarding("return HERE / 'levels'"), **levels})
    assert after(tmp_path, {"levels/7.txt": "x"}) == "levels/"


def test_a_large_file_is_read_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(digests, "_SETTLED_NANOSECONDS", 0)
    text = "x" * (2**20 - 1) + "\n" + "y" * 2**23
    write(tmp_path, {"a.txt": text, "b.txt": text.replace("\n", "\r\n")})
    first = digests.file_digest(tmp_path / "a.txt")
    assert digests.file_digest(tmp_path / "b.txt") == first
    digests._recall.cache_clear()
    with monkeypatch.context() as unreadable:
        unreadable.setattr(digests, "_read", None)
        assert digests.file_digest(tmp_path / "a.txt") == first
    times = (tmp_path / "a.txt").stat()
    write(tmp_path, {"a.txt": text.replace("y", "z")})
    os.utime(tmp_path / "a.txt", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert digests.file_digest(tmp_path / "a.txt") != first


@pytest.mark.parametrize(
    ("body", "file"),
    [
        ("from . import rules", "game/rules.py"),
        ("from .deep.rules import X", "game/deep/rules.py"),
        ("import game.rules", "game/rules.py"),
        ("import shared_rules", "shared_rules.py"),
        ("import importlib\nimportlib.import_module(f'game.level_{REWARD}')", "game/level_1.py"),
        ("import importlib\nimportlib.import_module('.' + str(REWARD), __name__)", "game/one.py"),
        ("register('A-v0', entry_point='game.rules:Env')", "game/rules.py"),
    ],
)
def test_a_module_counts_whether_or_not_it_was_imported(tmp_path, body, file):
    write(tmp_path, {"game/__init__.py": rewarding(body), file: "X = 1"})
    before = version(tmp_path)
    with importable(tmp_path):
        importlib.import_module(file.removesuffix(".py").replace("/", "."))
        assert version(tmp_path) == before
    assert after(tmp_path, {"game/tests/test_a.py": "", "game/baseline/policy.py": POLICY}) == ""
    assert after(tmp_path, {file: "X = 2"}) == file


def test_loaded_code_keeps_its_version_when_its_file_is_edited(tmp_path):
    with importable(write(tmp_path, {"game.py": SINGLE})):
        game = importlib.import_module("game")
        before = version_of(game.Game())
        write(tmp_path, {"game.py": SINGLE.replace("1.0", "20.0")})
        assert version_of(game.Game()) == before
        assert version_of(importlib.reload(game).Game()) != before


def test_a_checkout_agrees_with_its_wheel_and_a_base_counts_by_its_source(tmp_path):
    base = {"base/__init__.py": rewarding("import base_rules"), "base_rules.py": "X = 1"}
    own = {"game.py": "import base\nclass Game(base.Game): ..."}
    checkout = write(tmp_path / "src", base | own | {"README.md": "", "base/notes.md": ""})
    site = write(tmp_path / "site-packages", installed("a", "1", base) | installed("b", "2", own))
    assert version(checkout) == version(site)
    assert after(site, {"base_rules.py": "X = 2"}) == "base_rules.py"


def test_a_simulator_counts_with_what_it_needs_everywhere(tmp_path):
    def of(sim="1.0", engine="2.0", tqdm="4", backport="1"):
        needs = ("engine>=1", "tqdm", 'backport; python_version < "3.12"')
        site = tmp_path / f"{sim}-{engine}-{tqdm}-{backport}" / "site-packages"
        write(site, installed("the_sim", sim, {"sim/__init__.py": "raise SystemExit"}, *needs))
        for name, number in {"engine": engine, "tqdm": tqdm, "backport": backport}.items():
            write(site, installed(name, number, {f"{name}.py": ""}))
        return version(write(tmp_path / "src", {"game.py": rewarding("import sim")}), site)

    assert of() == of(tqdm="5", backport="2") == of(sim="1.0+cpu")
    assert version_difference(of(), of(sim="1.1")) == "the-sim (1.0, then 1.1)"
    assert version_difference(of(), of(engine="2.1")) == "engine (2.0, then 2.1)"


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("'HalfCheetah-v5'", True),
        ("f'Ant-v{REWARD}'", True),
        ("str(REWARD)", True),
        ("'CartPole-v1'", False),
    ],
)
def test_mujoco_counts_for_the_environments_that_run_on_it(tmp_path, name, counts):
    write(tmp_path / "src", {"game.py": rewarding(f"import gymnasium\ngymnasium.make({name})")})
    old, new = (
        version(tmp_path / "src", write(tmp_path / number, installed("mujoco", number, {})))
        for number in ("3.1.0", "3.2.0")
    )
    assert version_difference(old, new) == ("mujoco (3.1.0, then 3.2.0)" if counts else "")


def test_the_simulator_of_a_file_counts_though_no_code_imports_it():
    from cartpole import CartPoleBenchmark
    from doorkey import DoorKeyBenchmark

    def libraries(benchmark):
        parts = version_of(benchmark).parts
        return {name.split()[1]: parts[name] for name in parts if name.startswith("library ")}

    common = {"gymnasium": metadata.version("gymnasium"), "numpy": metadata.version("numpy")[0]}
    assert libraries(CartPoleBenchmark()) == common
    assert libraries(DoorKeyBenchmark()) == common | {"minigrid": metadata.version("minigrid")}


CONSTRUCTOR = """
import threading, time

class Game(Game):
    def __init__(self, scale=1, rule=None, tasks=None, log_folder=None, inner=None):
        self._twice = 2 * scale
        self._keep(rule)
        self.tasks, self.log_folder, self.inner = tasks, log_folder, inner
        self.born, self.lock, self.played = time.time_ns(), threading.Lock(), []

    def _keep(self, function):
        self.function = function
"""


def test_arguments_count_and_state_does_not(tmp_path):
    with importable(write(tmp_path / "src", {"game.py": SINGLE + CONSTRUCTOR})):
        game = importlib.import_module("game").Game

        def differs(first, second):
            return version_difference(version_of(game(**first)), version_of(game(**second)))

        def scaled(factor):
            return lambda x: x * factor

        played = game()
        played.played.append(1)
        assert version_of(played) == version_of(game())
        played._twice = 3
        assert version_of(played) != version_of(game())
        assert differs({}, {"scale": 2}) == "the argument twice"
        assert differs({"rule": scaled(1)}, {"rule": scaled(1)}) == ""
        assert differs({"rule": scaled(1)}, {"rule": scaled(2)}) == "the argument function"
        assert differs({"rule": {"a", "b", 1}}, {"rule": {1, "b", "a"}}) == ""
        for texts in (("/usr", "/etc"), ("/no-such-a", "/no-such-b")):
            assert differs({"rule": texts[0]}, {"rule": texts[1]}) == "the argument function"
        assert differs({"inner": game()}, {"inner": game()}) == ""
        assert differs({"inner": game()}, {"inner": game(2)}) == "the argument inner 1"
        write(tmp_path, {"a/t.txt": "1", "b/t.txt": "1", "c/t.txt": "2"})
        a, b, c = (tmp_path / name for name in "abc")
        assert differs({"tasks": a}, {"tasks": str(b)}) == ""
        assert differs({"tasks": a / "t.txt"}, {"tasks": c / "t.txt"}) == "the data at tasks"
        assert differs({"log_folder": a}, {"log_folder": c}) == ""
        assert differs({"log_folder": a}, {"log_folder": tmp_path / "not/yet"}) == ""


def test_a_simulator_that_only_an_argument_names_counts(tmp_path):
    write(tmp_path, {"game.py": SINGLE + CONSTRUCTOR})
    parts = version(tmp_path, rule="minigrid:MiniGrid-Empty-5x5-v0").parts
    assert parts["library minigrid"] == metadata.version("minigrid")


@pytest.mark.parametrize(
    "body",
    [
        "@dataclasses.dataclass(frozen=True, slots=True)\nclass Game(Game):\n    scale: int = 1",
        "@attrs.define\nclass Game(Game):\n    _scale: int = 1",
        "class Game(Game):\n    def __init__(self, **given):\n        vars(self).update(given)",
        "class Game(Game):\n    def __init__(self, scale):\n        self.__x = numpy.ones(scale)",
        "class Game(Game):\n    def __init__(self, scale):\n        self.x = random.Random(scale)",
        "class Game(Game):\n    def __init__(self, scale):\n        self.x = numpy.random.default_rng(scale)",
        "class Game(Game):\n    def __init__(self, scale):\n        if scale > 1:\n            self.x = 0",
        "def Game(scale, base=Game):\n    class Made(base):\n        x = scale\n    return Made()",
    ],
)
def test_an_argument_counts_however_it_is_kept(tmp_path, body):
    write(tmp_path, {"game.py": f"{SINGLE}\nimport attrs, dataclasses, numpy, random\n{body}"})
    assert version(tmp_path, scale=1) == version(tmp_path, scale=1) != version(tmp_path, scale=2)


def test_a_package_without_init_and_behind_a_link_is_read(tmp_path):
    write(
        tmp_path, {"real/suite/game.py": rewarding("from . import a"), "real/suite/a.py": "X = 1"}
    )
    (tmp_path / "link").symlink_to(tmp_path / "real")
    real = version(tmp_path / "real", module="suite.game")
    del sys.modules["suite"]
    assert version(tmp_path / "link", module="suite.game") == real
    del sys.modules["suite"]
    assert "file suite/a.py" in real.parts


SCRIPT = """
CACHE = {}
RATE = 0.1

def train():
    return RATE

if __name__ == "__main__":
    import json
    from evopolicygym.trajectory import version_of
    CACHE[__import__("os").getpid()] = 1
    print(json.dumps(dict(version_of(Game()).parts)))
"""


def test_of_a_script_only_what_the_benchmark_reaches_counts(tmp_path):
    text = rewarding("CACHE[0] = (HERE / 'a.txt').read_text()\nreturn REWARD") + SCRIPT

    def parts(text, folder):
        write(tmp_path / folder, {"run.py": text, "a.txt": "1"})
        return json.loads(subprocess.check_output([sys.executable, tmp_path / folder / "run.py"]))

    first = parts(text, "a")
    assert "file a.txt" in first
    assert parts("# Words.\n\n" + text.replace("0.1", "0.2"), "b") == first
    assert parts(text.replace("1.0", "2.0"), "c").items() - first.items() == {
        ("definition REWARD", parts(text.replace("1.0", "2.0"), "c")["definition REWARD"])
    }


@pytest.mark.parametrize("has_source", [True, False])
def test_a_cell_that_is_run_again_changes_the_version(has_source, monkeypatch):
    import linecache

    scope = {"__name__": "__main__", "__file__": "notebook"}

    def run(cell):
        name = f"<cell {hash(cell)}>"
        if has_source:  # as IPython keeps it
            monkeypatch.setitem(linecache.cache, name, (0, None, cell.splitlines(True), name))
        exec(compile(cell, name, "exec"), scope)

    run(SINGLE)
    benchmark = scope["Game"]()
    first = version_of(benchmark)
    run(f"# Again.\n{SINGLE}\nUNUSED = 1")
    assert version_of(scope["Game"]()) == first
    run("REWARD = 2.0")
    assert version_difference(first, version_of(benchmark)) == "the definition of REWARD"
    run("REWARD = 1.0\ndef reward():\n    return -REWARD")
    assert version_difference(first, version_of(benchmark)) == "the definition of reward"


def other_pythons():
    found = [shutil.which(f"python3.{minor}") for minor in range(11, 16)]
    found += (
        Path(os.environ.get("PYENV_ROOT", "~/.pyenv"))
        .expanduser()
        .glob("versions/3.1[1-9]*/bin/python")
    )
    return [each for each in found if each and not subprocess.call([each, "-c", ""], stderr=-3)]


def test_source_has_one_digest_on_every_python():
    root = Path(digests.__file__).parents[1]
    files = [*root.glob("_versions/*.py"), *root.glob("cli/*.py"), __file__]
    program = f"""if True:
        import runpy, sys
        syntax = runpy.run_path({str(root / "_versions/syntax.py")!r})
        tricky = '''f"{{a!r:>{{b}}}}{{c=}} {{{{" "x" f"{{d:{{e}}.{{f}}}}\\\\N{{DASH}}"; "\\\\U0001fae8" + u"a"'''
        texts = [tricky.replace("DASH", "EM DASH"), *(open(name, "rb").read() for name in sys.argv[1:])]
        print(sys.version_info[1], *(syntax["tree_digest"](syntax["parse"](each)) for each in texts))
    """
    lines = [
        subprocess.check_output([each, "-c", program, *files]).split() for each in other_pythons()
    ]
    if len({line[0] for line in lines}) < 2:
        pytest.skip("only one version of Python is installed")
    assert len({tuple(line[1:]) for line in lines}) == 1
