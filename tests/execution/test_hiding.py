"""Of any Benchmark, however it is installed, a Policy gets the public types and nothing else."""

import compileall
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import cartpole
import lookup_submit
import pytest

from evopolicygym._base import secret
from tests.evaluation.support import Echo, answer, failure, run, source, with_tests_importable

BENCHMARK = """
from evopolicygym.authoring import BenchmarkSpec
from tests.evaluation.support import Echo
{imports}
class Quiz(Echo):
    def make_environment(self, episode):
        return super().make_environment(episode)
"""
READ = """
def can_read(path):
    try:
        return bool(open(path, "rb").read(1)) or True
    except PermissionError:
        return False
"""
QUIZ = BENCHMARK.format(imports="")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    compileall.compile_dir(folder, quiet=1)
    return folder


def readable(folder, benchmark=None, top=""):
    """The files beneath `folder` that a Policy can read, bytecode too."""
    benchmark = benchmark or Echo()
    benchmark.observation = [str(path) for path in folder.rglob("*") if path.is_file()]
    found = answer("return list(filter(can_read, observation))", READ + top, benchmark)
    paths = (Path(path).relative_to(folder).as_posix() for path in found)
    return {path.replace(f".{sys.implementation.cache_tag}", "") for path in paths}


def distribution(name, files, *, entry_point=False, requires=False):
    info = f"{name}-1.dist-info"
    files = files | {f"{info}/METADATA": "Requires-Dist: evopolicygym==0.3.*\n" * requires}
    if entry_point:
        files[f"{info}/entry_points.txt"] = f"[evopolicygym.benchmarks]\n{name} = {name}:Quiz\n"
    return files | {f"{info}/RECORD": "".join(f"{path},,\n" for path in files)}


def test_the_included_benchmarks_give_their_types_alone():
    files = [cartpole.__file__, lookup_submit.__file__, secret.folders()[0] / "secret"]
    files.append(Path(lookup_submit.__file__).with_name("benchmark.yaml"))
    act = "return [can_read(path) for path in observation]"
    top = READ + "import cartpole_types, lookup_submit_types"
    assert answer(act, top, Echo(observation=list(map(str, files)))) == [False] * 4


def test_a_policy_that_imports_its_benchmark_is_told_why_it_cannot():
    summary = failure(top="import lookup_submit", benchmark=lookup_submit.LookupSubmitBenchmark())
    assert "only the public types" in summary.detail


def test_no_benchmark_is_in_a_policys_memory():
    top = "try: import cartpole\nexcept ImportError: import cartpole_types"
    act = "assert 'cartpole_types' in sys.modules and 'cartpole' not in sys.modules; return 0"
    assert run(act, top, cartpole.CartPoleBenchmark()).episodes[0].detail is None


def test_wheels(tmp_path, monkeypatch):
    site = write(
        tmp_path / "site-packages",
        distribution("new", {"new/__init__.py": "", "new_tasks/a.jsonl": ""}, entry_point=True)
        | distribution("old", {"old/__init__.py": "", "old/deep/b.py": QUIZ}, requires=True)
        | distribution("single", {"single.py": QUIZ, "single_answers.json": ""})
        | distribution("shared", {"space/quiz/__init__.py": ""}, entry_point=True)
        | {"space/tool/__init__.py": "", "copied/__init__.py": "", "copied/benchmark.py": QUIZ}
        | {"helper.py": "import evopolicygym.policy"},
    )
    write(site, distribution("helper", {"helper.py": "import evopolicygym"}, requires=True))
    monkeypatch.syspath_prepend(site)
    assert readable(site) == {
        *("helper.py", "__pycache__/helper.pyc"),
        *("helper-1.dist-info/METADATA", "helper-1.dist-info/RECORD"),
        *("space/tool/__init__.py", "space/tool/__pycache__/__init__.pyc"),
    }


def test_an_editable_install(tmp_path, monkeypatch):
    project = write(tmp_path / "project", {"quiz/__init__.py": "", "answers.py": ""})
    site = tmp_path / "site-packages"
    write(site, distribution("quiz", {"quiz.pth": str(project)}, entry_point=True))
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(project))
    assert readable(tmp_path) == set()


def test_a_checkout_keeps_what_no_benchmark_imports(tmp_path, monkeypatch):
    files = {
        "quiz.py": BENCHMARK.format(imports="import answers"),
        "answers.py": "from tables import more",
        "tables/__init__.py": "",
        "other/__init__.py": "",
        "other/deep/benchmark.py": QUIZ,
        "space/quiz.py": QUIZ,
        "helper.py": "",
    }
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path, files)))
    top = "if False: import space, __pycache__"
    assert readable(tmp_path, top=top) == {"helper.py", "__pycache__/helper.pyc"}


def test_task_files_are_hidden_wherever_they_lie(tmp_path, monkeypatch):
    write(tmp_path, {"data/__init__.py": "", "data/test.jsonl": ""})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    benchmark = Echo()
    benchmark.private_paths = [tmp_path / "data/test.jsonl"]
    assert readable(tmp_path, benchmark) == {"data/__init__.py", "data/__pycache__/__init__.pyc"}


def test_an_archive(tmp_path, monkeypatch):
    for name, text in (("quiz", QUIZ), ("helper", "")):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr(f"{name}.py", text)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/quiz.zip:{tmp_path}/helper.zip")
    assert readable(tmp_path) == {"helper.zip"}


@pytest.mark.parametrize("public", ["quiz_types.py", "quiz/types.py"])
def test_the_command_in_the_current_folder(tmp_path, public):
    """The types work even where they lie inside the private package."""
    settings = f"""
        [[tool.codegen.benchmarks]]
        source = "benchmark.yaml"
        public = "{public}"
        private = "quiz/generated.py"
    """
    types = public.removesuffix(".py").replace("/", ".")
    act = """
        assert not any(map(can_read, glob.glob(FOLDER + "/quiz/[_g]*.py") + [FOLDER + "/rules.py"]))
        return 0
    """
    private = """
import rules
from evopolicygym.authoring import Step
from quiz.generated import QuizBase
class Environment:
    def reset(self): return 0
    def step(self, action): return Step(0, 1, True)
    def close(self): pass
class Quiz(QuizBase):
    def create_environment(self, seed, scenario): return Environment()
"""
    file = {"name": "Quiz", "id": "test/Quiz/v1", "description": "Asks.", "max_episode_steps": 1}
    file |= {"observation_space": {"enum": [0]}, "action_space": {"enum": [0]}, "failure_return": 0}
    file |= {"primary_metric": "mean_return", "score_direction": "maximize"}
    files = {
        "pyproject.toml": settings,
        "benchmark.yaml": json.dumps(file),
        "quiz/__init__.py": private,
        "rules.py": "",
        "program/policy.py": source(act, f"{READ}import glob, {types}\nFOLDER = {str(tmp_path)!r}"),
    }
    keywords = {"cwd": write(tmp_path, files), "env": with_tests_importable()}
    keywords["env"]["PYTHONPATH"] += f":{tmp_path}"
    subprocess.run([sys.executable, "-m", "codegen"], check=True, **keywords)
    command = [sys.executable, "-m", "evopolicygym", "evaluate", "quiz:Quiz", "program", "--json"]
    result = json.loads(subprocess.check_output([*command, "--episodes=1"], **keywords))
    assert result["episodes"][0]["status"] == "completed", result

    (tmp_path / "policy.py").write_text(source("return 0"))
    refused = subprocess.run([*command[:-2], "."], capture_output=True, text=True, **keywords)
    assert refused.returncode == 2
    assert "'quiz/__init__.py' is part of the Benchmark" in refused.stderr
