"""Requests to a chat server: what is tried again, what is given up, and what is never shown."""

from __future__ import annotations

import asyncio
import random
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any, Final, Self, TypeVar
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from msgspec import DecodeError, json

from evopolicygym import __version__
from evopolicygym._base.text import clip, printable
from evopolicygym.errors import ModelServerError
from evopolicygym.models._model import KEY_VARIABLE, Model, Usage
from evopolicygym.models._patience import within
from evopolicygym.models._replies import Malformed

MAX_REPLY_BYTES: Final = 64 * 2**20

_FIRST_PAUSE_SECONDS: Final = 0.5
_LONGEST_PAUSE_SECONDS: Final = 60.0
_LONGEST_ASKED_SECONDS: Final = 300.0
_CONNECT_SECONDS: Final = 30
_TRIES_TO_CONNECT: Final = 3
_PASSING: Final = (408, 409, 425, 429)
_LOOPBACK: Final = ("localhost", "127.0.0.1", "::1")
# A shorter key is a placeholder such as `none`, which a model may well write.
_SHORTEST_SECRET: Final = 12
# What makes a server give tokens, each with the word by which one refuses it.
_TOKEN_FIELDS: Final = {"logprobs": "logprob", "return_token_ids": "return_token_ids"}
# There is no standard code for this, and some servers send it as their own error.
_OVERFULL: Final = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input|messages) (is|are) too long"
    r"|maximum (model|prompt) length|too many (input )?tokens|input token count|`inputs` tokens",
    re.IGNORECASE,
)

_T = TypeVar("_T")


class Overfull(Exception):
    """The request does not fit the model's context."""


class Unavailable(ModelServerError):
    """One request cannot be answered, though those of other Episodes may be."""


class _Connector(aiohttp.TCPConnector):
    async def connect(self, *arguments: Any, **options: Any) -> aiohttp.connector.Connection:
        try:
            return await within(_CONNECT_SECONDS, super().connect(*arguments, **options))
        except TimeoutError:
            raise aiohttp.ConnectionTimeoutError from None


class Server:
    """One model's server, inside an `async with` block. It counts in `usage` what it retries."""

    def __init__(self, model: Model, usage: Usage, *, wants_tokens: bool) -> None:
        self._model, self._usage = model, usage
        parts = urlsplit(model.base_url.strip())
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._url = parts._replace(path=path).geturl()
        self._shown_url = f"{parts.scheme}://{parts.netloc}{path}"
        is_direct = parts.hostname in _LOOPBACK or proxy_bypass(parts.netloc)
        self._proxy = None if is_direct else getproxies().get(parts.scheme)
        wanted = _TOKEN_FIELDS.keys() - model.options.keys() if wants_tokens else ()
        self._wishes = dict.fromkeys(sorted(wanted), True)
        self._options = {key: value for key, value in model.options.items() if value is not None}
        self._omitted = model.options.keys() - self._options.keys()
        key = model.api_key or ""
        forms = {key, quote(key, safe=""), json.encode(key).decode()[1:-1].replace("/", "\\/")}
        self._key_forms = sorted(filter(None, forms), key=len, reverse=True)
        self._secrets = [form.encode() for form in self._key_forms if len(key) >= _SHORTEST_SECRET]
        self._has_replied = False
        self._jitter = random.Random()  # an Environment may use the global generator

    async def __aenter__(self) -> Self:
        headers = {"Content-Type": "application/json", "User-Agent": f"evopolicygym/{__version__}"}
        if self._model.api_key:
            headers["Authorization"] = f"Bearer {self._model.api_key}"
        self._session = aiohttp.ClientSession(
            connector=_Connector(limit=0),
            headers=headers,
            timeout=aiohttp.ClientTimeout(),  # its own would count the time of our Environments
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self._proxy,
        )
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session.close()

    async def complete(
        self, fields: Mapping[str, object], read: Callable[[bytes], _T], events: list[str]
    ) -> _T:
        """What `read` makes of the reply. Each retry is told to `events`.

        Raises Overfull, or ModelServerError.
        """
        failures = 0
        while True:
            wishes, asked, is_unreachable = self._wishes, 0.0, False
            request = {"model": self._model.name, **fields, **wishes, **self._options}
            for name in self._omitted:
                request.pop(name, None)
            try:
                posting = self._post(json.encode(request))
                status, headers, body = await within(self._model.timeout_seconds, posting)
                if status == 200:
                    reply = read(body)
                    self._has_replied = True
                    return reply
                problem, asked = f"HTTP {status}: {self._complaint(body)}", _asked_pause(headers)
                if status != 429 and (status == 413 or _OVERFULL.search(problem)):
                    raise Overfull(problem)
                if status < 500 and status not in _PASSING:
                    self._drop_wishes(wishes, status, problem)
                    continue
            except Malformed as error:
                said = self._complaint(body) if b'"error"' in body[:200] else self._safe(str(error))
                problem = f"the reply is no chat completion: {said}"
                if _OVERFULL.search(problem):
                    raise Overfull(problem) from None
            except aiohttp.ConnectionTimeoutError:
                problem = f"cannot connect within {_CONNECT_SECONDS} s"
            except TimeoutError:
                problem = f"no reply within {self._model.timeout_seconds:g} s"
            except aiohttp.ClientConnectorError as error:
                problem = f"cannot connect: {self._safe(error.strerror or str(error))}"
                is_unreachable = not self._has_replied  # a wrong address, and no restart
            except (aiohttp.ClientError, OSError) as error:
                problem = f"the connection failed: {type(error).__name__}"
            failures += 1
            if failures > self._model.retries or (is_unreachable and failures >= _TRIES_TO_CONNECT):
                kind = ModelServerError if is_unreachable else Unavailable
                times = "once" if failures == 1 else f"{failures} times"
                raise kind(f"{self._name} failed {times}; {problem}")
            events.append(f"retried after {problem}")
            self._usage.retries += 1
            pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, 16), _LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(asked + pause * self._jitter.uniform(0 if asked else 0.5, 1))

    @property
    def _name(self) -> str:
        return self._safe(f"the server at {self._shown_url}")

    async def _post(self, data: bytes) -> tuple[int, Mapping[str, str], bytes]:
        # No redirects, so that the key and the tasks go to this address alone.
        async with self._session.post(self._url, data=data, allow_redirects=False) as response:
            received = bytearray()
            while chunk := await response.content.readany():
                received += chunk
                if len(received) > MAX_REPLY_BYTES:
                    limit = MAX_REPLY_BYTES // 2**20
                    raise ModelServerError(f"{self._name} sent a reply of over {limit} MiB")
        body = bytes(received)
        for secret in self._secrets:
            body = body.replace(secret, b"[key]")
        return response.status, response.headers, body

    def _drop_wishes(self, sent: Mapping[str, bool], status: int, problem: str) -> None:
        """Go on without the tokens that a server refuses to give. Any other refusal is final."""
        refused = [name for name in sent if _TOKEN_FIELDS[name] in problem.lower()]
        if refused:
            self._wishes = {name: True for name in self._wishes if name not in refused}
            return
        advice = ""
        if status in (401, 403):
            advice = f" The key is read from {KEY_VARIABLE}."
        elif status == 404:
            advice = " Check the model's name, and that the base URL ends in /v1."
        elif re.search("tool|response_format|schema|grammar", problem):
            advice = " The action format `text` asks less of a server."
        raise ModelServerError(f"{self._name} refused the request; {problem.rstrip('.')}.{advice}")

    def _complaint(self, body: bytes) -> str:
        text = body.decode(errors="replace")
        with suppress(DecodeError, RecursionError):
            match json.decode(text):
                case {"error": {"message": str(message), "code": "context_length_exceeded"}}:
                    text = f"{message} (context_length_exceeded)"
                case {"error": {"message": str(message)} | str(message)} | {
                    "message": str(message)
                }:
                    text = message
        return self._safe(text) or "no reason given"

    def _safe(self, text: str) -> str:
        for form in self._key_forms:
            whole = re.escape(form) if self._secrets else rf"(?<!\w){re.escape(form)}(?!\w)"
            text = re.sub(whole, "[key]", text)
        return printable(clip(" ".join(text.split()), 600, "ends"))


def _asked_pause(headers: Mapping[str, str]) -> float:
    """What Retry-After asks for, which is seconds or a date."""
    text, seconds = headers.get("Retry-After", "0"), 0.0
    try:
        seconds = float(text)
    except ValueError:
        with suppress(ValueError, OverflowError):
            seconds = parsedate_to_datetime(text).timestamp() - time()
    return min(seconds, _LONGEST_ASKED_SECONDS) if seconds > 0 else 0.0
