"""The Policy's end of an Episode: load the Program, then answer observations with actions.

This runs in the Policy's process and at its mercy, so the Host believes none of it.
"""

from __future__ import annotations

import marshal
import os
import sys
import traceback
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from time import monotonic
from typing import Any

from evopolicygym._base.packing import decode
from evopolicygym._base.text import clip
from evopolicygym._base.tracebacks import authors_traceback
from evopolicygym._episode.actions import to_policy_value
from evopolicygym._episode.values import encode
from evopolicygym._sandbox import wire
from evopolicygym._sandbox._seeding import Seeding
from evopolicygym.policy import PolicyContext, PolicyValue

_MAX_REPORT_CHARACTERS = 32_000
_HEADER_SIZE, _unpack_header = wire.HEADER.size, wire.HEADER.unpack_from


class PolicySide:
    """Made once in the template; each Episode's process has its own copy."""

    def __init__(self, program: str, context: bytes, seeding: Seeding) -> None:
        self._seeding = seeding
        self._program = program
        fields = decode(context)
        self._action_guide = fields.pop("action_guide")
        self._checked_space = _prepare_types(fields.pop("checked_by"))
        self._context = PolicyContext(**fields, policy_seed=0)
        path = os.path.join(program, "policy.py")
        self._loader = SourceFileLoader("policy", path)
        spec = spec_from_file_location("policy", path, loader=self._loader)
        assert spec is not None
        self._module = module_from_spec(spec)

    def serve(self, inbox: int, outbox: int) -> None:
        """Do the one job that the Host sends."""
        (job, *arguments), observation = decode(_receive(inbox)[1])
        os.chdir(self._program)
        if job == wire.COMPILE:
            _send(outbox, wire.VALUE, encode([self._compile(name) for name in arguments]))
            return
        try:
            self._play(self._load(*arguments), observation, inbox, outbox)
        except BaseException as error:
            _report(outbox, wire.RAISED, _format(error))
            os.read(inbox, 1)  # stay, since the Host may ask the system what this process wrote

    def _compile(self, name: str) -> PolicyValue:
        path = os.path.join(self._program, name)
        try:
            with open(path, "rb") as file:
                code = compile(file.read(), path, "exec", dont_inherit=True)
            return marshal.dumps(code)
        except Exception:
            return None  # importing it will raise this again, in the Episode that it belongs to

    def _load(self, seed: int, own_modules: list[str], code: bytes | None) -> Any:
        self._seeding.apply(seed)
        object.__setattr__(self._context, "policy_seed", seed)
        for name in own_modules:  # as for a script, the Program's own come first
            sys.modules.pop(name, None)
        sys.path.insert(0, self._program)
        sys.modules["policy"] = self._module
        if code is None:
            self._loader.exec_module(self._module)
        else:
            exec(marshal.loads(code), self._module.__dict__)
        if not callable(make_policy := getattr(self._module, "make_policy", None)):
            raise TypeError("policy.py must define make_policy(context)")
        policy = make_policy(self._context)
        if not callable(getattr(policy, "act", None)):
            raise TypeError(
                "make_policy must return an object with act(observation), "
                f"not {type(policy).__name__}"
            )
        return policy

    def _play(self, policy: Any, observation: PolicyValue, inbox: int, outbox: int) -> None:
        guide, space = self._action_guide, self._checked_space
        is_checked = (
            space and type(policy).__name__ == "PlainPolicy" and policy.observations is space
        )
        started = 0.0
        while True:
            action = policy.act_on_valid(observation) if is_checked else policy.act(observation)
            try:
                if type(action) is not int or not 0 <= action < 2**63:
                    action = to_policy_value(action, guide)
                body = encode(action)
            except (TypeError, ValueError) as error:
                _report(outbox, wire.UNSENDABLE, str(error))
                return
            if started:
                _send(outbox, wire.TIMED, body + wire.STAMPS.pack(started, monotonic()))
            else:
                _send(outbox, wire.VALUE, body)
            kind, body = _receive(inbox)
            started = monotonic() if kind == wire.TIMED else 0.0
            observation = decode(body)
            if kind == wire.REFUSED:
                reason, observation = decode(body)
                if on_refusal := getattr(policy, "on_refusal", None):
                    on_refusal(reason)


def _prepare_types(public_module: str | None) -> object:
    """The space that the Host checks observations by, if the template has loaded its types."""
    if public_module is None or public_module not in sys.modules:
        return None
    from codegen.runtime import prepare_classes

    names = vars(sys.modules[public_module])
    prepare_classes(names.values())
    return names.get("OBSERVATION")


def _receive(inbox: int) -> tuple[bytes, bytes]:
    """The next frame's kind and body. The Host sends one at a time, and waits for its answer."""
    data = os.read(inbox, wire.USUAL_FRAME_BYTES)
    if not data:  # the Episode is over
        os._exit(0)
    kind, size = _unpack_header(data)
    missing = _HEADER_SIZE + size - len(data)
    if not missing:
        return kind, data[_HEADER_SIZE:]
    parts = [data[_HEADER_SIZE:]]
    while missing and parts[-1]:
        parts.append(os.read(inbox, min(missing, 2**20)))
        missing -= len(parts[-1])
    return kind, b"".join(parts)


def _send(outbox: int, kind: bytes, body: bytes) -> None:
    message = wire.HEADER.pack(kind, len(body)) + body
    sent = os.write(outbox, message)
    while sent < len(message):  # a signal cut the write short
        sent += os.write(outbox, memoryview(message)[sent:])


def _report(outbox: int, kind: bytes, text: str) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    text = clip(text, _MAX_REPORT_CHARACTERS, "ends")
    _send(outbox, kind, text.encode(errors="backslashreplace"))


def _format(error: BaseException) -> str:
    traceback.clear_frames(error.__traceback__)  # after a MemoryError, this is what makes room
    return authors_traceback(error)
