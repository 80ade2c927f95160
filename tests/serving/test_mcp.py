"""One Episode by MCP, through the command."""

import json

from evopolicygym.catalog import load_named
from evopolicygym.evaluation import plan_episodes
from evopolicygym.trajectory import Store
from tests.serving.games import SECRET
from tests.serving.support import served_by_mcp, until


def summary(client):
    return json.loads(client.errors.splitlines()[-1])


def test_a_task_with_tools_is_played_once_and_scored(tmp_path):
    store = tmp_path / "store.db"
    with served_by_mcp("sql_analyst", "--split", "test", "--episode", 3, "--record", store) as mcp:
        names = [tool["name"] for tool in mcp.ask("tools/list")["tools"]]
        assert names == ["observe", "list_tables", "describe_table", "query", "answer"]
        task = plan_episodes(load_named("sql_analyst", []), "test")[3].episode.scenario
        assert task["question"] in mcp.call("observe").text
        [message] = mcp.ask("prompts/get", name="task")["messages"]
        assert task["question"] in message["content"]["text"]
        assert mcp.call("reset").is_error
        assert mcp.call("query", sql=7).is_error
        assert "orders" in mcp.call("list_tables").text
        last = mcp.call("answer", values=["no idea"])
        assert "The Episode is over" in last.text and not last.is_error
        again = mcp.call("answer", values=["another idea"])
        assert again.is_error and again.verdict == last.verdict
    with Store(store) as opened:
        [kept] = opened
    assert [each.refusal for each in kept.transitions] == ["illegal", None, None]
    assert kept.split == "test" and kept.score == last.verdict["score"] == summary(mcp)["score"]


def test_listing_tools_plays_nothing_and_leaving_after_a_look_is_a_failure(doors):
    with served_by_mcp("doors:Doors", cwd=doors) as mcp:
        assert "Open the door" in mcp.greeting["instructions"]
        assert "train " not in json.dumps([mcp.greeting, mcp.ask("tools/list")])
    assert summary(mcp)["episodes"] == 0
    with served_by_mcp("doors:Doors", cwd=doors) as mcp:
        assert '"room":"train ' in (text := mcp.call("observe").text)
        assert "legal actions are [0,2]" in text
    assert summary(mcp) == {"episodes": 1, "failures": 1, "faults": 0, "score": -5}


def test_prints_garbage_and_a_fault_leave_the_stream_whole(tmp_path):
    with served_by_mcp("tests.serving.games:Camera", "--param", f"folder={tmp_path}") as mcp:
        print("{garbage", file=mcp.to_server, flush=True)
        mcp.tell("tools/call", name="act", arguments={"action": "wait slow"})
        until((tmp_path / "slow.began").exists)
        mcp.tell("ping")
        while "error" in (pong := mcp.hear()):
            pass
        assert pong == {}
        (tmp_path / "slow.go").touch()
        assert mcp.hear()["content"][1]["mimeType"] == "image/png"
        assert mcp.call("act", action="print").text == "<picture 1>"
        for told in (mcp.call("act", action="raise"), mcp.call("observe")):
            assert told.is_error and "does not count against you" in told.text
            assert SECRET not in told.text
    assert mcp.errors.count("noise from") == 4 and SECRET in mcp.errors
    assert mcp.status == 1 and (tmp_path / "slow.closed").exists()


def test_a_hang_in_native_code_is_answered_and_the_server_ends(tmp_path):
    words = "--param", f"folder={tmp_path}", "--environment-timeout", 0.5
    with served_by_mcp("tests.serving.games:Trap", *words) as mcp:
        assert "hung in step()" in mcp.call("act", action="native stuck").text
    assert mcp.status == 1 and (tmp_path / "stuck.closed").exists()
