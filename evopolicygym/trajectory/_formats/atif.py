"""ATIF, the Agent Trajectory Interchange Format, in both directions without loss.

`_reading` says what a document means by itself: each step that a model produced is a transition,
every other step is an event, and nothing is rewarded. What we do not use is kept under `atif` in
`extra`. An export first writes such a plain document, reads it back, and then notes under
`evopolicygym` in ATIF's own `extra` every field that the reading got wrong.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Final, TypeAlias
from urllib.parse import quote

import attrs
from msgspec import json

from codegen.runtime import ValidationError
from evopolicygym._base.json_values import to_json
from evopolicygym._dialogue import parsed_arguments
from evopolicygym._records import atif
from evopolicygym._records.logprobs import checked_logprobs
from evopolicygym._records.trajectories import Message, Trajectory, Transition
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory._formats.atif_spelling import refuse_misspelt
from evopolicygym.trajectory._formats.lines import json_text, write_lines
from evopolicygym.trajectory._records import from_record, to_record
from evopolicygym.trajectory._tokens import TokenStream

Object: TypeAlias = dict[str, Any]

_OURS: Final = "evopolicygym"
_ACTION: Final = ("message", "tool_calls", "reasoning_content")
_TOKENS: Final = ("prompt_token_ids", "completion_token_ids", "logprobs")


def from_atif(document: Object) -> Trajectory:
    """The trajectory of a document. One that we did not write is pending, and so not eligible."""
    refuse_misspelt(document)
    _validate(document)
    plain, notes = _split_notes(document)
    for index, step in enumerate(plain["steps"]):
        metrics = step.get("metrics") or {}
        checked_logprobs(
            metrics.get("logprobs") or (),
            are_densities=bool(notes) and not metrics.get("completion_token_ids"),
            place=f"/steps/{index}/metrics/logprobs",
        )
    steps = [_split_notes(step) for step in plain["steps"]]
    record = _reading({**plain, "steps": [step for step, _ in steps]})
    step_notes = (noted for step, noted in steps if is_action(step))
    for transition, noted in zip(record["transitions"], step_notes, strict=True):
        transition |= noted
    return from_record(record | notes)


def to_atif(trajectory: Trajectory) -> Object:
    document = plain_document(trajectory)
    reading, record = _reading(document), to_record(trajectory)
    transitions: Any = record.pop("transitions")
    steps = filter(is_action, document["steps"])
    for step, read, actual in zip(steps, reading.pop("transitions"), transitions, strict=True):
        _add_notes(step, Transition, read, actual)
    _add_notes(document, Trajectory, reading, record)
    return document


def write(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    """A document a line for `.jsonl`, the only one for `.json`, and else a folder of them."""
    if name.lower().endswith(".jsonl"):
        write_lines(map(to_atif, trajectories), path)
    elif name.lower().endswith(".json"):
        only, *others = islice(trajectories, 2)
        if others:
            raise InputError(
                f"an ATIF file holds one trajectory, and there are more; in place of {name}, "
                "name a folder or a .jsonl file, with --format atif"
            )
        path.write_bytes(_indented(only))
    else:
        path.mkdir()
        for number, trajectory in enumerate(trajectories):
            stem = quote(trajectory.trajectory_id, safe="")[:100]
            (path / f"{number:07}-{stem}.json").write_bytes(_indented(trajectory))


def _indented(trajectory: Trajectory) -> bytes:
    return json.format(json.encode(to_atif(trajectory))) + b"\n"


def _validate(document: Object) -> None:
    try:
        atif.validate(document)
    except ValidationError as error:
        raise InputError(f"not valid ATIF: {error}") from None


# From a document.


def is_action(step: Object) -> bool:
    """Copied context and a step that no model produced must not be trained on."""
    is_models = step["source"] == "agent" and step.get("llm_call_count") != 0
    return is_models and not step.get("is_copied_context")


def _without(entries: Object, *keys: str) -> Object:
    return {key: value for key, value in entries.items() if key not in keys}


def _reading(document: Object) -> Object:
    stream = TokenStream()
    transitions: list[Object] = []
    events = []
    for step in document["steps"]:
        rest = _without(step, "step_id", "source")
        if is_action(step):
            transitions.append(_read_action(rest, stream))
        else:
            content = to_json(rest)
            events.append(
                {"after_steps": len(transitions), "source": step["source"], "content": content}
            )
    # Continuations and reruns share a session's id, so the content has to tell them apart.
    content_id = hashlib.sha256(json.encode(document, order="sorted")).hexdigest()[:32]
    tools = document["agent"].get("tool_definitions")
    return {
        "trajectory_id": f"atif-{content_id}",
        "task_id": document.get("session_id") or content_id,
        "environment_version": "unknown",
        "policy_version": 0,
        "reward_status": "pending",
        "lifecycle_state": "collected",
        "tool_contract": {"tools": to_json(tools)} if tools else None,
        "transitions": transitions,
        "events": events,
        "extra": {"atif": to_json(_without(document, "steps"))},
    }


def _read_action(step: Object, stream: TokenStream) -> Object:
    action: Object = {key: step[key] for key in _ACTION if key in step}
    rest = _without(step, *_ACTION, "observation")
    metrics = step.get("metrics") or {}
    prompt, completion, logprobs = map(metrics.get, _TOKENS)
    if logprobs is not None and completion is not None and len(logprobs) != len(completion):
        logprobs = None  # ATIF allows it; they stay among the rest
    used = [
        key for key, value in zip(_TOKENS, (prompt, completion, logprobs), strict=True) if value
    ]
    if used:
        rest["metrics"] = _without(metrics, *used)
    context = stream.context_of(prompt, completion)
    match observation := step.get("observation"):
        case {"results": [{"content": str(text), **more}], **other} if not (more or other):
            observation = text
    is_text = len(action) == 1 and isinstance(action["message"], str)
    return {
        "action": action["message"] if is_text else to_json(action),
        "observation": to_json(observation),
        "reward_components": None,
        "action_mask": 1,
        "terminated": False,
        "truncated": False,
        "context_token_ids": context.token_ids,
        "context_restarts": context.restarts,
        "token_ids": completion,
        "logprobs": logprobs,
        "extra": {"atif": to_json(rest)} if rest else None,
    }


def _split_notes(entries: Object) -> tuple[Object, Object]:
    extra = entries.get("extra") or {}
    if _OURS not in extra:
        return entries, {}
    others = _without(extra, _OURS)
    return _without(entries, "extra") | ({"extra": others} if others else {}), extra[_OURS]


# To a document.


def _add_notes(entries: Object, kind: type, read: Object, actual: Mapping[str, object]) -> None:
    notes = {}
    for name, field in attrs.fields_dict(kind).items():
        unset = [] if field.default == () else field.default
        if name != "transitions" and actual.get(name, unset) != read.get(name, unset):
            notes[name] = actual.get(name, unset)
    if notes:
        entries["extra"] = {**(entries.get("extra") or {}), _OURS: notes}


def _kept(extra: PolicyValue) -> Object:
    """What an import kept of a document or of a step."""
    kept = extra.get("atif") if isinstance(extra, dict) else None
    return kept if isinstance(kept, dict) else {}


def is_imported(trajectory: Trajectory) -> bool:
    return bool(_kept(trajectory.extra))


def _text(value: PolicyValue) -> str:
    return value if isinstance(value, str) else json_text(value)


def plain_document(trajectory: Trajectory) -> Object:
    """The document without our notes, in which values that are not text are JSON text."""
    imported = _kept(trajectory.extra)
    steps = list(_steps(trajectory, imported=bool(imported)))
    if trajectory.conversation and not imported:
        steps = _as_said(steps, trajectory.conversation.messages)
    root = imported or {
        "schema_version": "ATIF-v1.7",
        "session_id": trajectory.evaluation_id or trajectory.trajectory_id,
        "trajectory_id": trajectory.trajectory_id,
        "agent": _agent(trajectory),
    }
    document = {**root, "steps": [{"step_id": n, **step} for n, step in enumerate(steps, 1)]}
    _validate(document)
    return document


def _agent(trajectory: Trajectory) -> Object:
    name, version = trajectory.program_digest or "policy", str(trajectory.policy_version)
    tools = trajectory.tool_contract and trajectory.tool_contract.tools
    agent: Object = {"name": name, "version": version}
    if conversation := trajectory.conversation:
        agent["model_name"], tools = conversation.model, conversation.tools
    return agent | ({"tool_definitions": to_json(tools)} if isinstance(tools, list) else {})


def _as_said(steps: list[Object], messages: Sequence[Message]) -> list[Object]:
    """The steps of a model's own conversation, with the tokens that `steps` has."""
    actions = list(filter(is_action, steps))
    if len(actions) != sum(message.role == "assistant" for message in messages):
        return steps
    said: list[Object] = []
    tokens = (action.get("metrics", {}) for action in actions)
    for message in messages:
        text = _first_text(message.content)
        if message.role == "assistant":
            said.append(_reply_step(message, text, next(tokens)))
        elif said and said[-1]["source"] == "agent":
            call = {"source_call_id": message.tool_call_id} if message.tool_call_id else {}
            observation = said[-1].setdefault("observation", {"results": []})
            observation["results"].append(call | {"content": text})
        else:
            source = "system" if message.role == "system" else "user"
            said.append({"source": source, "message": text})
    return said


def _first_text(content: PolicyValue) -> str:
    """ATIF has pictures as files, so they are left to our notes."""
    match content:
        case [{"text": str(text)}, *_]:
            return text
    return "" if content is None else _text(content)


def _reply_step(message: Message, text: str, tokens: Object) -> Object:
    counts = {key: getattr(message, key) for key in ("prompt_tokens", "completion_tokens")}
    calls = [
        {
            "tool_call_id": call.id,
            "function_name": call.name,
            "arguments": parsed_arguments(call.arguments) or {},
        }
        for call in message.tool_calls
    ]
    metrics = {key: count for key, count in counts.items() if count is not None} | tokens
    rest = {"reasoning_content": message.reasoning, "tool_calls": calls, "metrics": metrics}
    return {"source": "agent", "message": text} | {key: rest[key] for key in rest if rest[key]}


def _steps(trajectory: Trajectory, *, imported: bool) -> Iterator[Object]:
    events: dict[int, list[Object]] = {}
    for event in trajectory.events:
        source = "user" if event.source == "user" else "system"
        step: Object = {"source": source, "message": _text(event.content)}
        if imported and isinstance(event.content, dict):
            step = {"source": event.source, **event.content}
        events.setdefault(event.after_steps, []).append(step)
    if not imported:
        start = trajectory.initial_state
        if start is None and trajectory.transitions:
            start = trajectory.transitions[0].state_before
        yield {"source": "user", "message": "" if start is None else _text(start)}
    yield from events.get(0, ())
    stream = TokenStream()
    for number, transition in enumerate(trajectory.transitions, 1):
        yield _action_step(transition, stream, imported=imported)
        yield from events.get(number, ())
    if trajectory.failure:
        detail = trajectory.failure_detail or ""
        message = f"The Policy failed: {trajectory.failure}\n{detail}".rstrip()
        yield {"source": "system", "message": message}


def _action_step(transition: Transition, stream: TokenStream, *, imported: bool) -> Object:
    action, observation = transition.action, transition.observation
    step: Object = {"source": "agent"}
    step |= action if imported and isinstance(action, dict) else {"message": _text(action)}
    if imported and isinstance(observation, dict):
        step["observation"] = observation
    elif observation is not None:
        step["observation"] = {"results": [{"content": _text(observation)}]}
    step |= _kept(transition.extra)
    values = (stream.prompt_of(transition), transition.token_ids, transition.logprobs)
    if tokens := {key: list(value) for key, value in zip(_TOKENS, values, strict=True) if value}:
        step["metrics"] = (step.get("metrics") or {}) | tokens
    return step
