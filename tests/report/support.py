"""Trajectories and Runs to report on."""

import base64
import gzip
import json
import re
import sys
from itertools import count
from pathlib import Path

from evopolicygym.agents import Command
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.catalog import baseline_program, load_benchmark
from evopolicygym.run import AssessmentConfig, RunConfig, ValidationConfig, start
from evopolicygym.trajectory import (
    BenchmarkIdentity,
    Conversation,
    Event,
    Message,
    RewardComponents,
    Store,
    ToolCall,
    ToolContract,
    Trajectory,
    Transition,
)

MARKUP = "</pre></style>\"'><img src=x id=planted><script>document.title='ran'</script>{{7*7}}$\\x$"
SEED, POLICY_SEED, RUN_SEED = 918_273_645_546_372, 564_738_291_019_283, 777_123_456_789
_numbers = count()

AGENT = f"""
import pathlib, subprocess
def submit(act):
    pathlib.Path("program/policy.py").write_text(
        "# " + {MARKUP!r} + "\\nclass P:\\n    def act(self, o):\\n        " + act +
        "\\ndef make_policy(context):\\n    P.seed = context.policy_seed\\n    return P()\\n")
    pathlib.Path("program/weights.json").write_text(str([0.25] * 300 + [len(act)] + [0.5] * 300))
    subprocess.run(["evopolicygym-session", "submit", "program", "--episodes", "0:6"], check=True)
submit("assert self.seed % 2, self.seed; return int(o[2] > 0)")
submit("return 0")
submit("return int(o[2] > 0)")
subprocess.run(["evopolicygym-session", "finish", "submission-000002", "submission-000003"])
"""


def trajectory(reward=1.0, *, observations=(0, 1), action="go", parts=(0, 0, 0), **fields):
    """The last step earns `reward`, which is the score too."""
    number, steps = next(_numbers), len(observations) - 1
    transitions = [
        Transition(
            action=action,
            observation=observation,
            reward_components=RewardComponents(reward if step == steps else 0.0, *parts),
            action_mask=1,
            terminated=step == steps and "failure" not in fields,
            truncated=False,
            metrics={"answer": "private-metric"},
        )
        for step, observation in enumerate(observations[1:], 1)
    ]
    defaults = {
        "trajectory_id": f"episode-{number}",
        "task_id": f"task-{number}",
        "environment_version": "maze@1",
        "policy_version": 0,
        "reward_status": "policy_failed" if "failure" in fields else "completed",
        "lifecycle_state": "failed" if "failure" in fields else "rewarded",
        "initial_state": observations[0],
        "score": reward,
        "benchmark": BenchmarkIdentity("maze", "maze", {}, "mean_return", "maximize"),
        "episode": EpisodeSpec(SEED, "hidden-scenario"),
        "policy_seed": POLICY_SEED,
    }
    return Trajectory(transitions=transitions, **defaults | fields)


def crash(message, line=3, **fields):
    detail = (
        f'Traceback (most recent call last):\n  File "policy.py", line {line}, in act\n'
        f"    decide()\n{message}\n\nLast output:\nnoise {next(_numbers)}"
    )
    return trajectory(-10.0, failure="exception", failure_detail=detail, **fields)


def marked_up():
    """Trajectories with markup in every place that takes text."""
    names = ("environment_version", "program_digest", "program_name", "split")
    fields = dict.fromkeys(names, MARKUP)
    fields["benchmark"] = BenchmarkIdentity(MARKUP, MARKUP, {MARKUP: MARKUP}, MARKUP, "minimize")
    seen = [{MARKUP: MARKUP + str(step), MARKUP + "!": step} for step in range(3)]
    space = {"description": MARKUP, "properties": {MARKUP: {"description": MARKUP}}}
    calls = [ToolCall("c", MARKUP, json.dumps({MARKUP: MARKUP}))]
    picture = {"type": "image_url", "image_url": {"url": "https://pictures.invalid/a.png"}}
    messages = [
        Message(role="system", content=MARKUP),
        Message(role="user", content=[{"type": "text", "text": MARKUP}, picture]),
        *[Message(role="assistant", content=MARKUP, reasoning=MARKUP, tool_calls=calls)] * 2,
    ]
    talk = {
        "conversation": Conversation(model=MARKUP, messages=messages),
        "events": [Event(1, MARKUP, MARKUP)],
        "tool_contract": ToolContract(space, space),
    }
    return [
        trajectory(observations=seen, action=MARKUP, trajectory_id=MARKUP, **talk, **fields),
        crash(f"ValueError: {MARKUP}", **fields),
        trajectory(policy_version=1, reward_status=MARKUP, **fields),
        trajectory(benchmark=BenchmarkIdentity(MARKUP, "maze", {MARKUP: 1}, "m", "maximize")),
    ]


def store_of(path, trajectories):
    with Store(path, create=True) as store:
        store.add(trajectories)
    return path


def blocks_of(page):
    """The data that the page's script reads, by name."""
    found = re.findall(r'id="data-([\w-]+)">([^<]*)<', Path(page).read_text(encoding="utf-8"))
    return {name: json.loads(gzip.decompress(base64.b64decode(text))) for name, text in found}


def all_text_of(page):
    """With what is packed in it."""
    return Path(page).read_text(encoding="utf-8") + json.dumps(blocks_of(page))


def record_run(folder, script=AGENT, **keywords):
    benchmark = load_benchmark("cartpole")
    config = RunConfig(
        episode_budget=20,
        seed=RUN_SEED,
        validation=ValidationConfig(episodes_per_candidate=8, max_candidates=2),
        assessment=AssessmentConfig(episodes=8),
    )
    agent = Command([sys.executable, "-c", script])
    program = baseline_program(benchmark)
    return start(program, benchmark, agent=agent, record_to=folder, config=config, **keywords)
