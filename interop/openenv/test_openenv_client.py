"""OpenEnv's own generic client and validator, against the command on loopback."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "ENABLE_WEB_INTERFACE": "false"}
os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1", "NO_PROXY": "127.0.0.1"}

import pytest
from openenv import GenericEnvClient

from evopolicygym.trajectory import Store
from tests.serving.support import served

TOKEN = "made-up-0123456789"


@pytest.fixture(scope="module")
def url():
    with served("cartpole") as server:
        yield server.url


def test_the_validator_passes(url):
    command = [Path(sys.executable).with_name("openenv"), "validate", "--url", url]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "Verdict: PASS" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("action", ["1", True])
def test_what_the_stock_server_lets_pass_is_refused(url, action):
    with GenericEnvClient(base_url=url) as env:
        with pytest.raises(RuntimeError, match="before a reset"):
            env.step({"action": 1})
        env.reset()
        first, last = env.step({"action": 1}), env.step({"action": action})
        assert last.done and last.metadata["failure"] == "invalid_action"
        assert first.reward + last.reward == last.metadata["score"]
        assert env.state()["step_count"] == 1
        with pytest.raises(RuntimeError, match="after the Episode's end"):
            env.step({"action": 1})


def test_equal_seeds_give_equal_episodes_to_sixteen_clients_at_once(url):
    async def play(seed):
        async with GenericEnvClient(base_url=url) as env:
            results = [await env.reset(seed=seed)]
            while not results[-1].done:
                results.append(await env.step({"action": 1}))
            return repr(results)

    async def play_all():
        return await asyncio.gather(*(play(number % 8) for number in range(16)))

    played = asyncio.run(play_all())
    assert played[:8] == played[8:] and len(set(played)) == 8


def test_tools_with_a_token_into_a_store(tmp_path):
    with served("sql_analyst", "--record", tmp_path / "s.db", EVOPOLICYGYM_TOKEN=TOKEN) as server:
        with pytest.raises(ConnectionError, match="401"), GenericEnvClient(base_url=server.url):
            pass
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with GenericEnvClient(base_url=server.url, headers=headers) as env:
            env.reset(seed=0)
            tables = env.step({"name": "list_tables", "arguments": {}})
            assert "orders" in tables.observation["observation"]
            last = env.step({"action": {"name": "answer", "arguments": {"values": ["none"]}}})
    with Store(tmp_path / "s.db") as store:
        kept = store[last.metadata["trajectory_id"]]
    assert list(kept.transitions.rewards) == pytest.approx([tables.reward, last.reward])


def test_a_step_may_outlast_the_clients_patience_with_pings(tmp_path):
    async def play(url):
        patience = {"websocket_ping_interval_s": 0.2, "websocket_ping_timeout_s": 2}
        async with GenericEnvClient(base_url=url, **patience) as env:
            await env.reset()
            asyncio.get_running_loop().call_later(4, (tmp_path / "slow.go").touch)
            return await env.step({"action": "wait slow"})

    with served("tests.serving.games:Trap", "--param", f"folder={tmp_path}") as server:
        assert asyncio.run(play(server.url)).reward == 1
