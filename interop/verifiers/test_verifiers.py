"""`vf-eval openenv` plays the command, with a scripted model, all on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp import web

from evopolicygym.trajectory import Store
from tests.models.server import KEY, serving
from tests.serving.support import served

# verifiers would download uv, and its harness's libraries with that. They are all here already.
UV = f"""#!/bin/sh
case "$*" in *--help*) echo --script ;; "python find"*) echo {sys.executable} ;; esac
"""
SETTINGS = """
[env.taskset]
id = "openenv"
base_url = "{url}"
resets = {resets}

[env.player]
harness.id = "null"
runtime.type = "subprocess"
"""


def said(text):
    """verifiers asks for a stream."""
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "small"}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    event = json.dumps(chunk | {"choices": [choice], "usage": usage})
    return web.Response(text=f"data: {event}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


def evaluate(server, reply, folder, resets):
    """Gives the reward of each rollout, and the requests that the model got."""
    (uv := folder / ".local/bin/uv").parent.mkdir(parents=True)
    uv.write_text(UV)
    uv.chmod(0o755)
    (folder / "eval.toml").write_text(SETTINGS.format(url=server.url, resets=resets))
    variables = {"HOME": str(folder), "PATH": os.environ["PATH"], "MODEL_KEY": KEY}
    variables |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
    variables |= {"GRADIO_ANALYTICS_ENABLED": "False"}
    with serving(reply) as model:
        command = [
            Path(sys.executable).with_name("vf-eval"),
            "@",
            "eval.toml",
            "--no-push",
            "--no-rich",
        ]
        command += ["--model", "small", "--client.base-url", model.url]
        command += ["--client.api-key-var", "MODEL_KEY", "--output-dir", folder / "outputs"]
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    [traces] = folder.glob("outputs/**/traces.jsonl")
    rollouts = [json.loads(line) for line in traces.read_text().splitlines()]
    rewards = [each["traces"][0]["rewards"].get("openenv_reward") for each in rollouts]
    assert all(rewards), done.stdout + done.stderr
    return [each["score"] for each in rewards], model.requests


def test_a_model_reads_the_task_and_solves_it(tmp_path):
    def reply(request):
        seen = json.loads(request["messages"][-1]["content"])["observation"]["observation"]
        if seen == "ready":
            return said("lookup")
        return said(f'```json\n{{"action": "{seen.replace("value=", "submit:")}"}}\n```')

    words = "--param", "random_value=true", "--record", tmp_path / "s.db"
    with served("lookup_submit", *words) as server:
        rewards, requests = evaluate(server, reply, tmp_path, "[{seed = 0}, {seed = 1}]")
    assert "Find a hidden value" in requests[0]["messages"][-1]["content"]
    assert server.summary == {"episodes": 2, "failures": 0, "faults": 0, "score": 1}
    with Store(tmp_path / "s.db") as store:
        assert rewards == pytest.approx([sum(each.transitions.rewards) for each in store])


def test_prose_in_place_of_a_tool_uses_the_retries_and_earns_the_failure_return(tmp_path):
    replies = iter(["Let me think.", "NaN", '{"name": "drop"}', "[]"])
    with served("sql_analyst") as server:
        rewards, requests = evaluate(server, lambda _: said(next(replies)), tmp_path, "[{}]")
    assert rewards == pytest.approx([-1]) and len(requests) == 4
    assert json.loads(requests[1]["messages"][-1]["content"])["observation"]["refusal"]
