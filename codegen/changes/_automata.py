"""The shortest text that matches some patterns and not others, or a proof that there is none.

Only the structure of a pattern is read here. Which characters a class or an escape stands for is
asked of the engine that validates, with one character from each range that the patterns tell apart.
"""

from __future__ import annotations

import functools
import re
import string
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

from codegen.changes._outcomes import LONGEST, TOO_LARGE, Found, Outcome, Undecided
from codegen.runtime import ecma_pattern

_MOST_STATES = 20_000
_TOKEN = re.compile(
    r"\[(?:\\.|[^\]\\])*\]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\c[a-zA-Z]|\\[pPu]\{[^}]*\}|\\."
    r"|\((?:\?(?:[:=!]|<[=!]|<\w+>)?)?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|.",
    re.DOTALL,
)
_REPEAT = re.compile(r"(?:([*+?])|\{(\d+)(,?)(\d*)\})\??")
_CODE = re.compile(r"\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})")
_UNLISTED = re.compile(r"\\(?:[pPu]\{|u[dD][89a-fA-F]|[0-9])")  # their ranges are not known here
_SPACES = "\xa0\u1680\u2000\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_ASCII = string.ascii_lowercase + string.digits + string.printable + "".join(map(chr, range(128)))

_States: TypeAlias = frozenset[int]


class _Irregular(Exception):
    pass


class _Automaton:
    """It accepts each text that the pattern matches, and no other if it `is_exact`."""

    def __init__(self, pattern: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(pattern)
        self._at = 0
        self._moves: list[list[tuple[str, int]]] = [[], []]
        self.is_exact = True
        self.atoms = {"[^]"}
        self.after = functools.cache(self._after)
        if _UNLISTED.search(pattern):
            raise _Irregular
        start = self._state()
        self._moves[0] += [("[^]", 0), ("", start)]
        self._moves[self._alternatives(start)].append(("", 1))
        self._moves[1].append(("[^]", 1))
        self.start = self._closed([0], "", "^")

    def _state(self) -> int:
        if len(self._moves) > _MOST_STATES:
            raise _Irregular
        self._moves.append([])
        return len(self._moves) - 1

    def _next(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ")"

    def _alternatives(self, start: int) -> int:
        end = self._state()
        while True:
            state = start
            while self._next() not in ("|", ")"):
                state = self._repeated(state)
            self._moves[state].append(("", end))
            token, self._at = self._next(), self._at + 1
            if token == ")":
                return end

    def _repeated(self, start: int) -> int:
        first = self._at

        def once(state: int) -> tuple[int, int]:
            self._at, entry = first, self._state()
            self._moves[state].append(("", entry))
            return entry, self._atom(entry)

        entry, state = once(start)
        if not (repeat := _REPEAT.fullmatch(self._next())):
            return state
        sign, low, comma, high = repeat.groups()
        fewest = int(sign == "+" if sign else low)
        most = {"?": 1}.get(sign) if sign else int(high) if high else None if comma else fewest
        ends = [start, state]
        while len(ends) <= (fewest if most is None else most):
            entry, state = once(state)
            ends.append(state)
        if most is None:
            self._moves[state].append(("", entry))
        self._at, end = self._at + 1, self._state()
        for each in ends[fewest : None if most is None else most + 1]:
            self._moves[each].append(("", end))
        return end

    def _atom(self, start: int) -> int:
        token, self._at = self._next(), self._at + 1
        if token in ("(?", r"\k", r"\c"):
            raise _Irregular
        if token in ("(?=", "(?!", "(?<=", "(?<!", r"\b", r"\B"):
            if token[0] == "(":
                self._alternatives(self._state())
            self.is_exact, token = False, ""
        elif token[0] == "(":
            return self._alternatives(start)
        elif token not in ("^", "$"):
            self.atoms.add(token)
        end = self._state()
        self._moves[start].append((token, end))
        return end

    def _closed(self, states: Iterable[int], *free: str) -> _States:
        found = set(states)
        pending = list(found)
        while pending:
            for label, state in self._moves[pending.pop()]:
                if label in free and state not in found:
                    found.add(state)
                    pending.append(state)
        return frozenset([1] if 1 in found else found)

    def _after(self, states: _States, character: str) -> _States:
        moves = (move for state in states for move in self._moves[state] if move[0] in self.atoms)
        return self._closed((state for atom, state in moves if _has(atom, character)), "")

    def accepts(self, states: _States, *, is_empty: bool) -> bool:
        return 1 in self._closed(states, "", "$", *["^"] * is_empty)


@functools.lru_cache(maxsize=2**16)
def _has(atom: str, character: str) -> bool:
    return ecma_pattern(f"^(?:{atom})$")(character)


@functools.lru_cache(maxsize=256)
def _automaton(pattern: str) -> _Automaton | None:
    try:
        return _Automaton(pattern)
    except (_Irregular, RecursionError):
        return None


def _alphabet(atoms: Collection[str], special: set[str]) -> list[str]:
    """One character of each set that the atoms and the `special` ones tell apart, plainest first."""
    written = "".join(atoms)
    codes = {*map(ord, (*written, *_SPACES, *special)), 0x7F, 0xFFFF, 0xD800, 0xDFFF}
    codes |= {int(a or b, 16) for a, b in _CODE.findall(written)}
    near = sorted({code + by for code in codes if code >= 0x7F for by in (-1, 0, 1)})
    beyond = (chr(code) for code in near if code < 0xD800 or 0xDFFF < code <= 0x10FFFF)
    kinds: dict[object, str] = {}
    for each in dict.fromkeys((*_ASCII, *beyond)):
        kinds.setdefault(each if each in special else tuple(_has(a, each) for a in atoms), each)
    return list(kinds.values())


def shortest_text(
    patterns: Sequence[str],
    wrong: Sequence[str],
    excluded: set[str],
    shortest: int,
    longest: int | None,
) -> Outcome:
    """What is found may miss a pattern that is not regular. That there is none is certain."""
    if longest is not None and shortest > longest:
        return None
    if shortest > LONGEST:
        return TOO_LARGE
    wanted = [each for each in map(_automaton, patterns) if each]
    automata = [*wanted, *(each for each in map(_automaton, wrong) if each and each.is_exact)]
    plain = "a" * shortest
    matches = [ecma_pattern(each)(plain) for each in (*patterns, *wrong)]
    if plain not in excluded and matches == [True] * len(patterns) + [False] * len(wrong):
        return Found(plain)
    alphabet = _alphabet({atom for each in automata for atom in each.atoms}, {*"".join(excluded)})
    beginnings = {text[:end] for text in excluded for end in range(len(text) + 1)}
    pending = deque([("", tuple(each.start for each in automata))])
    seen: set[object] = set()
    while pending:
        text, states = pending.popleft()
        if len(text) >= shortest and text not in excluded:
            verdicts = (
                a.accepts(s, is_empty=not text) for a, s in zip(automata, states, strict=True)
            )
            if all(verdict is (at < len(wanted)) for at, verdict in enumerate(verdicts)):
                return Found(text)
        if len(seen) > _MOST_STATES + len(beginnings):
            return Undecided("the patterns are too large to compare")
        for character in alphabet if len(text) != longest else ():
            longer = text + character
            after = tuple(a.after(s, character) for a, s in zip(automata, states, strict=True))
            key = (after, min(len(longer), shortest), longer in beginnings and longer)
            if key not in seen:
                seen.add(key)
                pending.append((longer, after))
    return None
