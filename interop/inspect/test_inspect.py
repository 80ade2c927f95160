"""Inspect's agent, with a scripted model, and the official MCP client play the command."""

import asyncio
import sys

from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.tool import mcp_server_stdio
from mcp import Client, StdioServerParameters

from evopolicygym.trajectory import Store
from tests.serving.support import COMMAND, environment


def test_inspects_agent_solves_a_task_and_cannot_try_again(tmp_path):
    def reply(messages, tools, choice, config):
        last = messages[-1].text if messages[-1].role == "tool" else "start"
        if last == "start":
            name, arguments = "observe", {}
        elif last.endswith("ready"):
            name, arguments = "act", {"action": "lookup"}
        elif last.startswith(("value=", "accepted")):
            name, arguments = "act", {"action": last.replace("value=", "submit:")}
        else:
            name, arguments = "submit", {"answer": "done"}
        output = ModelOutput.for_tool_call("mockllm/model", name, arguments)
        output.usage = ModelUsage()  # or Inspect would download a tokenizer, to count
        return output

    words = ["lookup_submit", "--mcp", "--param", "random_value=true"]
    words += ["--record", str(tmp_path / "s.db")]
    server = mcp_server_stdio(command=sys.executable, args=COMMAND[1:] + words, env=environment())
    task = Task([Sample("Do the task."), Sample("Do the task.")], solver=react(tools=[server]))
    model = get_model("mockllm/model", custom_outputs=reply)
    [log] = eval(task, model=model, log_dir=str(tmp_path), display="none", ctl_server=False)
    assert log.status == "success", log.error
    for sample in log.samples:
        look, _, last, again = [each for each in sample.messages if each.role == "tool"][:4]
        assert "Find a hidden value" in look.text and "Its score is 1.0." in last.text
        assert "cannot be played again" in again.error.message
    with Store(tmp_path / "s.db") as store:
        assert [each.score for each in store] == [1, 1]


def test_the_official_client_gets_tools_a_prompt_pictures_and_the_verdict():
    async def play():
        words = [*COMMAND[1:], "tests.serving.games:Camera", "--mcp"]
        command = StdioServerParameters(command=sys.executable, args=words, env=environment())
        async with Client(command) as client:
            assert "Mind the trap." in client.instructions
            assert [tool.name for tool in (await client.list_tools()).tools] == ["observe", "act"]
            _, picture = (await client.get_prompt("task")).messages
            assert picture.content.mime_type == "image/png"
            assert not (await client.call_tool("act", {"action": "print"})).is_error
            return await client.call_tool("act", {"action": 1.5})

    last = asyncio.run(play())
    assert last.is_error and last.meta["evopolicygym/verdict"]["score"] == -10
