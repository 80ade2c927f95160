"""OpenEnv's protocol, as messages and pages. There is no socket here.

Some clients show a model only the observation and the action's schema, take any reply that is no
JSON object for the schema's one required key, and stop at an error. So the task is that schema's
description, every action stands under `action`, and whatever a model can get wrong is answered with
an observation.
"""

from __future__ import annotations

import json as lenient_json
from collections.abc import Callable
from functools import partial
from typing import Any, Final, TypeAlias

from msgspec import DecodeError, json

from evopolicygym._base.text import clip
from evopolicygym._dialogue import Dialogue, Unreadable, to_plain
from evopolicygym._records import EpisodeSpec
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.serving._deck import require_seed
from evopolicygym.serving._session import Faulted, Offer, Report, Session, Turn

Object: TypeAlias = dict[str, Any]

_RESERVED: Final = frozenset({"reward", "done", "metadata", "legal_actions", "refusal"})
_RESET_KEYS: Final = ("seed", "index", "episode_id", "policy_version")
_LONGEST_ID: Final = 255
_LONGEST_EVIDENCE: Final = 4000
_STATE: Final = {
    "title": "State",
    "type": "object",
    "properties": {"episode_id": {"type": ["string", "null"]}, "step_count": {"type": "integer"}},
}

_decode, _encode = json.Decoder().decode, json.Encoder().encode


def failure(code: str, message: str, **more: object) -> bytes:
    return _encode({"type": "error", "data": {"message": message, "code": code, **more}})


def no_mcp(request: object = None) -> Object:
    """OpenEnv's validator wants an answer in JSON-RPC, and an error will do."""
    name = request.get("id") if isinstance(request, dict) else None
    error = {"code": -32601, "message": "MCP is served by `evopolicygym serve BENCHMARK --mcp`"}
    return {"jsonrpc": "2.0", "id": name if type(name) in (int, str) else None, "error": error}


class Forms:
    """How one Benchmark's values look in this protocol, and its pages."""

    def __init__(self, offer: Offer) -> None:
        self._dialogue = dialogue = offer.dialogue
        spec, space = offer.spec, offer.spec.observation_space
        self._has_mask = offer.rules.action_mask is not None
        schema = Dialogue(space).schema
        is_closed = schema.get("additionalProperties") is False
        self._is_bare = is_closed and not _RESERVED & schema["properties"].keys()
        if not self._is_bare:
            schema = {"type": "object", "properties": {"observation": schema}}
            schema |= {"required": ["observation"], "additionalProperties": False}
        extras: Object = {"refusal": _described("string", "Why the last action was refused.")}
        if self._has_mask:
            extras["legal_actions"] = _described("array", "The actions that are legal now.")
        schema = schema | {"title": "Observation", "properties": schema["properties"] | extras}
        # A client takes the title `Action` for the mark of another kind of environment.
        action = {"title": "Move", "description": dialogue.prompt(spec, "json", has_schema=False)}
        about: Object = {"name": spec.id, "description": spec.description, "split": offer.split}
        about |= {"tasks": offer.deck.tasks, "max_episode_steps": spec.max_episode_steps}
        about |= {"primary_metric": spec.primary_metric, "score_direction": spec.score_direction}
        pages: Object = {
            "/health": {"status": "healthy"},
            "/metadata": about,
            "/schema": {
                "action": action | dialogue.reply_schema(),
                "observation": schema,
                "state": _STATE,
            },
        }
        pages["/openapi.json"] = {
            "openapi": "3.1.0",
            "info": {"title": spec.id, "version": "1.0.0", "description": "Play at /ws."},
            "paths": {path: {"get": _operation(path)} for path in pages}
            | {"/mcp": {"post": _operation("/mcp")}},
        }
        self.pages = {("GET", path): _encode(page) for path, page in pages.items()}
        self.pages["POST", "/mcp"] = _encode(no_mcp())
        """By method and path."""

    def observation(self, session: Session, refusal: str | None = None) -> Object:
        plain = to_plain(session.observation)
        shown: Object = plain if self._is_bare else {"observation": plain}
        if self._has_mask:
            shown = shown | {"legal_actions": to_plain(session.legal_actions() or [])}
        return shown | {"refusal": refusal} if refusal else shown

    def action(self, data: Object) -> PolicyValue:
        """An action that is an object may also stand by itself. Raises Unreadable."""
        if "metadata" in data and not self._dialogue.accepts(data):  # typed clients add it
            data = {key: value for key, value in data.items() if key != "metadata"}
        return self._dialogue.unwrap(data)


def _described(kind: str, description: str) -> Object:
    return {"type": kind, "description": description}


def _operation(path: str) -> Object:
    return {"responses": {"200": {"description": f"What OpenEnv has at {path}."}}}


class Exchange:
    """The messages of one connection. `next_turn` numbers the server's resets that have no seed."""

    def __init__(
        self, offer: Offer, forms: Forms, report: Report, next_turn: Callable[[], int]
    ) -> None:
        self.session = Session(offer, report)
        self._offer, self._forms, self._next_turn = offer, forms, next_turn
        self._episode_id: str | None = None
        self._has_begun = False

    def answer(self, message: bytes) -> bytes | None:
        """The reply, or None if the client asks to close."""
        try:
            try:
                request = _decode(message)
            except (DecodeError, UnicodeError, RecursionError) as error:
                return self._answer_malformed(message, error)
            if type(request) is not dict:
                return failure("INVALID_JSON", "a message must be a JSON object")
            match request.get("type"):
                case "step":
                    return self._step(request.get("data"))
                case "reset":
                    return self._reset(request.get("data", {}))
                case "state":
                    state = {"episode_id": self._episode_id, "step_count": self.session.steps}
                    return _encode({"type": "state", "data": state})
                case "mcp":
                    return _encode({"type": "mcp", "data": no_mcp(request.get("data"))})
                case "close":
                    return None
            return failure("UNKNOWN_TYPE", "the type must be reset, step, state or close")
        except Faulted as fault:
            return failure("EXECUTION_ERROR", str(fault))
        except InputError as error:
            return failure("VALIDATION_ERROR", str(error), errors=[{"msg": str(error)}])

    def _reset(self, data: object) -> bytes:
        if not isinstance(data, dict | None):
            raise InputError("the data of a reset must be an object")
        given = {key: value for key, value in (data or {}).items() if value is not None}
        if given.pop("split", self._offer.split) != self._offer.split:
            raise InputError(f"this server has only the split {self._offer.split!r}")
        for key in given.keys() - set(_RESET_KEYS):
            raise InputError(f"reset takes {', '.join(_RESET_KEYS)}, and not {clip(key, 80)!r}")
        name, version = given.get("episode_id"), given.get("policy_version")
        if name is not None and not (type(name) is str and len(name) <= _LONGEST_ID):
            raise InputError(f"episode_id must be text of at most {_LONGEST_ID} characters")
        if version is not None and not (type(version) is int and 0 <= version < 2**63):
            raise InputError("policy_version must be a whole number from 0 to 2^63 - 1")
        choose = self._choice(given)
        self._episode_id, self._has_begun = name, True
        self.session.begin(choose, version)
        result = {"observation": self._forms.observation(self.session), "reward": None}
        return _encode({"type": "observation", "data": result | {"done": False}})

    def _choice(self, given: Object) -> Callable[[], EpisodeSpec]:
        deck = self._offer.deck
        if "seed" in given and "index" in given:
            raise InputError("reset takes a seed or an index, and not both")
        if "seed" in given:
            require_seed(given["seed"])
            return partial(deck.seeded, given["seed"])
        if "index" in given:
            deck.require_index(given["index"])
            return partial(deck.indexed, given["index"])
        return partial(deck.dealt, self._next_turn())

    def _step(self, data: object) -> bytes:
        if not self.session.is_running:
            return self._out_of_order()
        if type(data) is not dict:
            raise InputError('the data of a step must be an object, such as {"action": ...}')
        try:
            action = self._forms.action(data)
        except Unreadable as error:
            return self._result(self.session.act(data, str(error)))
        return self._result(self.session.act(action))

    def _answer_malformed(self, message: bytes, error: Exception) -> bytes:
        """A client in Python passes on a model's NaN, or its half of a surrogate pair."""
        cause = str(error).removeprefix("JSON is malformed: ")
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else cause
        try:
            request = lenient_json.loads(message.decode())
        except (ValueError, RecursionError):
            request = None
        match request:
            case {"type": "step", "data": dict()} if self.session.is_running:
                evidence = clip(message.decode(), _LONGEST_EVIDENCE)
                return self._result(self.session.act(evidence, f"the action is not JSON: {cause}"))
        return failure("INVALID_JSON", f"the message is not JSON: {cause}")

    def _result(self, turn: Turn) -> bytes:
        reward, refusal, verdict = turn
        observation = self._forms.observation(self.session, refusal)
        result = {"observation": observation, "reward": reward, "done": verdict is not None}
        if verdict:
            result["metadata"] = verdict._asdict()
        return _encode({"type": "observation", "data": result})

    def _out_of_order(self) -> bytes:
        when = "after the Episode's end" if self._has_begun else "before a reset"
        return failure("EXECUTION_ERROR", f"there can be no step {when}; send a reset")
