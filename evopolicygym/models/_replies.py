"""A chat completion, in the forms that servers really send, as a message and its tokens."""

from __future__ import annotations

from typing import Annotated, Any, Final, NamedTuple

import msgspec
from msgspec import Struct, json

from codegen.runtime import suggestion
from evopolicygym._records.logprobs import checked_logprobs
from evopolicygym._records.trajectories import Message, ToolCall
from evopolicygym.errors import InputError

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_TokenId = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
_SYNONYMS: Final = {"max_tokens": "length", "model_length": "length"}
_SERVER_FAILURES: Final = ("error", "abort", "insufficient_system_resource")


class Malformed(ValueError):
    """The server answered, but not with a completion. That is never the model's doing."""


class _Function(Struct):
    name: str
    arguments: Any = None


class _Call(Struct):
    function: _Function
    id: str | int | None = None


class _Part(Struct):
    type: str = "text"
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: Any = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None
    finishReason: str | None = None


class _Usage(Struct):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


# Tokens are read apart, and only for a record, so that a fault in them costs no Episode.


class _Token(Struct):
    logprob: float | None
    id: _TokenId | None = None


class _Logprobs(Struct):
    content: list[_Token] | None = None


class _TokenChoice(Struct):
    logprobs: _Logprobs | None = None
    token_ids: list[_TokenId] | None = None
    prompt_token_ids: list[_TokenId] | None = None


class _TokenCompletion(Struct):
    choices: list[_TokenChoice]
    prompt_token_ids: list[_TokenId] | None = None


_read_completion: Final = json.Decoder(_Completion).decode
_read_tokens: Final = json.Decoder(_TokenCompletion).decode
_UNREADABLE: Final = (msgspec.DecodeError, UnicodeError, RecursionError)


class Tokens(NamedTuple):
    token_ids: list[int] | None = None
    logprobs: list[float] | None = None
    prompt_token_ids: list[int] | None = None
    problem: str | None = None
    """Why some of what the server gave is left out."""


def read_message(body: bytes, turn: int, turns_left_out: int) -> Message:
    """The assistant's message of turn number `turn`. Raises Malformed."""
    try:
        completion = _read_completion(body)
    except _UNREADABLE as error:
        raise Malformed(str(error)) from None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    given, ending = choice.message, (choice.finish_reason or choice.finishReason or "").lower()
    if ending in _SERVER_FAILURES:
        raise Malformed(f"its finish_reason is {ending!r}")
    reasoning = given.reasoning_content or given.reasoning
    if not given.tool_calls and (not given.content or ending == "tool_calls"):
        _refuse_misspelt(body)
    content = given.content or given.refusal or None
    if isinstance(content, list):
        content = "".join(part.text for part in content if part.type == "text")
    calls = [
        ToolCall(
            str(call.id or f"call_{turn}_{number}"),
            call.function.name,
            _as_text(call.function.arguments),
        )
        for number, call in enumerate(given.tool_calls or ())
    ]
    return Message(
        "assistant",
        content,
        reasoning=reasoning if isinstance(reasoning, str) else None,
        tool_calls=calls,
        finish_reason=_SYNONYMS.get(ending, ending) or None,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        turns_left_out=turns_left_out,
    )


def _refuse_misspelt(body: bytes) -> None:
    """Or else a reply that we cannot find would count as a model that said nothing."""
    try:
        message = json.decode(body)["choices"][0]["message"]
    except _UNREADABLE as error:
        raise Malformed(str(error)) from None
    for key in message.keys() - _Message.__struct_fields__:
        meant = suggestion(key.lower(), ("content", "tool_calls", "function_call"), cutoff=0.8)
        if meant and message[key]:
            raise Malformed(f"it has `$.choices[0].message.{key}`, but no content or tool_calls")


def _as_text(arguments: object) -> str:
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.encode(arguments).decode()


def read_tokens(body: bytes) -> Tokens:
    """vLLM gives ids beside the message, and llama.cpp with each log-probability."""
    try:
        completion = _read_tokens(body)
    except _UNREADABLE as error:
        return Tokens(problem=f"the server's tokens are left out: {error}")
    choice = completion.choices[0]
    entries = (choice.logprobs and choice.logprobs.content) or []
    named = [entry.id for entry in entries if entry.id is not None]
    ids = choice.token_ids or (named if len(named) == len(entries) else None) or None
    tokens = Tokens(ids, None, completion.prompt_token_ids or choice.prompt_token_ids)
    if not entries:
        return tokens
    try:
        if ids and len(ids) != len(entries):
            raise InputError(f"there are {len(ids)} token_ids, but {len(entries)} logprobs")
        return tokens._replace(logprobs=checked_logprobs([entry.logprob for entry in entries]))
    except InputError as error:
        return tokens._replace(problem=f"the server's log-probabilities are left out: {error}")
