"""A chat server on loopback, whose replies a test writes."""

import asyncio
import json
import threading
from contextlib import contextmanager

from aiohttp import web

from evopolicygym.models import Model

KEY = "sk-made-up/0123456789abcdef"


def said(content=None, *calls, ending=None, choice=(), top=(), **message):
    """A completion. Each call is a name and its arguments."""
    message = {"role": "assistant", "content": content, **message}
    if calls:
        message["tool_calls"] = [
            {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
            for at, (name, arguments) in enumerate(calls)
        ]
    ending = ending or ("tool_calls" if calls else "stop")
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": ending, **dict(choice)}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 2},
        **dict(top),
    }


def error(status, message, **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def solver(request):
    """Solves lookup_submit."""
    last = request["messages"][-1]["content"]
    return said(last.replace("value=", "submit:") if last.startswith("value=") else "lookup")


class Chatter:
    """`reply` gets each request's JSON, and gives a completion or a Response. It may be async."""

    def __init__(self, reply):
        self.reply, self.requests, self.headers, self.url = reply, [], None, None

    def model(self, name="small", **settings):
        return Model(name, self.url, api_key=KEY, **settings)

    async def handle(self, request):
        self.requests.append(body := json.loads(await request.read()))
        self.headers = request.headers
        if asyncio.iscoroutine(answer := self.reply(body)):
            answer = await answer
        return web.json_response(answer) if isinstance(answer, dict) else answer


@contextmanager
def serving(reply):
    chatter, loop = Chatter(reply), asyncio.new_event_loop()
    application = web.Application(client_max_size=2**26)
    application.router.add_post("/v1/chat/completions", chatter.handle)
    runner = web.AppRunner(application, handler_cancellation=True, shutdown_timeout=0.05)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    chatter.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield chatter
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
