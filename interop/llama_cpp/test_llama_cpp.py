"""SmolLM2-135M-Instruct plays through llama.cpp's own server, on loopback."""

import json
import os
import shlex
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from huggingface_hub import snapshot_download

from evopolicygym._dialogue import Dialogue
from evopolicygym.catalog import load_named
from evopolicygym.trajectory import read_trajectories

HERE = Path(__file__).parent
DIRECT = build_opener(ProxyHandler({}))
KEY = "sk-made-up-0123456789"
# SmolLM2's own template has no tools, so llama.cpp would neither show nor constrain any.
TEMPLATE = HERE / "with_tools.jinja"


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    patterns = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    folder = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=patterns)
    path = tmp_path_factory.mktemp("model") / "model.gguf"
    subprocess.run([sys.executable, HERE / "convert.py", folder, path], check=True)
    return path


@contextmanager
def llama(weights, *options):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [HERE / ".venv/conda/bin/llama-server", "--model", weights, "--api-key", KEY]
    command += ["--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--parallel", "1"]
    with subprocess.Popen([*command, "--offline", "--log-disable", *options]) as server:
        try:
            while not is_up(port):
                assert server.poll() is None
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_up(port):
    try:
        DIRECT.open(f"http://127.0.0.1:{port}/health").close()
    except OSError:
        return False
    return True


@pytest.fixture(scope="module")
def url(weights):
    with llama(weights, "--ctx-size", "512") as url:
        yield url


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(url, words, key=KEY, status=0):
        command = [sys.executable, "-m", "evopolicygym", "evaluate", *shlex.split(words), "--json"]
        command += ["--model=small", f"--base-url={url}", "--temperature=0", "--seed=0"]
        command += ["--max-tokens=40", f"--record={tmp_path / 'store.db'}"]
        environment = os.environ | {"OPENAI_API_KEY": key}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status and key not in done.stdout + done.stderr, done.stderr
        return json.loads(done.stdout), list(read_trajectories(tmp_path / "store.db"))

    return evaluate


def test_text_is_recorded_with_its_tokens_and_not_played_twice(url, evaluate):
    first, [trajectory] = evaluate(url, "lookup_submit")
    reply, step = trajectory.conversation.messages[2], trajectory.transitions[0]
    assert reply.content and len(step.token_ids) == len(step.logprobs) == reply.completion_tokens
    again, _ = evaluate(url, "lookup_submit")
    assert (again["resumed"], again["usage"]["requests"]) == (1, 0)
    assert (again["score"], again["episodes"]) == (first["score"], first["episodes"])


def test_a_schema_holds_the_model_to_the_space_while_the_context_overflows(url, evaluate):
    printed, [trajectory] = evaluate(url, "cartpole --system-prompt=Balance.")
    assert trajectory.failure is None and set(trajectory.transitions.column("action")) <= {0, 1}
    assert printed["usage"]["shortened"] > 0 and printed["score"] == len(trajectory.transitions)


def test_a_prompt_that_cannot_fit_is_no_score(url, evaluate):
    printed, trajectories = evaluate(url, "balatro", status=1)
    assert "do not fit the model's context" in printed["error"] and not trajectories


def test_a_wrong_key_is_named_and_not_shown(url, evaluate):
    printed, _ = evaluate(url, "cartpole", key="sk-wrong-0123456789", status=1)
    assert "401" in printed["error"] and "OPENAI_API_KEY" in printed["error"]


@pytest.mark.parametrize("name", ["lookup_submit", "cartpole", "pendulum", "balatro"])
def test_every_action_space_is_a_schema_that_the_server_takes(url, name):
    schema = Dialogue.of(load_named(name, []).spec).reply_schema()
    request = {"messages": [{"role": "user", "content": "Act."}], "max_tokens": 3}
    request["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    headers = {"Authorization": f"Bearer {KEY}"}
    with DIRECT.open(
        Request(f"{url}/chat/completions", json.dumps(request).encode(), headers)
    ) as reply:
        assert json.load(reply)["choices"][0]["message"]["content"].lstrip()[0] in "{`"


def test_tool_calls_and_their_results_go_both_ways(weights, evaluate):
    """A model this small must be told what to call, and nudged to begin."""
    words = """lookup_submit --param max_steps=2 --action-format tools
        --system-prompt 'Call the tool act with the action "lookup". Reply with <tool_call> only.'
        --option tool_choice=required --option 'logit_bias=[["<", 6]]'"""
    with llama(weights, "--ctx-size", "512", "--chat-template-file", TEMPLATE) as url:
        _, [trajectory] = evaluate(url, words)
    reply, result, second, _ = trajectory.conversation.messages[2:]
    assert (result.tool_call_id, result.content) == (reply.tool_calls[0].id, "value=4")
    assert second.tool_calls[0].name == "act"
