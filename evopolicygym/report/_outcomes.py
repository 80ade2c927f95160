"""How each Episode of a source went, and the words by which a user chooses among them."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Final, NamedTuple

import attrs

from evopolicygym._base.text import clip, printable
from evopolicygym._records import ScoreDirection
from evopolicygym._records.trajectories import BenchmarkIdentity
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue

RANKS: Final = ("worst", "median", "best")
_INDEX: Final = re.compile(r"#?(0|[1-9][0-9]{0,17})")


class Outcome(NamedTuple):
    """What a store and a Run both know of an Episode."""

    number: int
    """Its index in the whole source, from 0, whatever has been filtered out."""
    name: str
    task: Hashable
    score: float | None
    reward: float | None
    steps: int
    ending: str
    failure: str | None
    detail: str | None


@attrs.define(kw_only=True, eq=False)
class Pile:
    """The Episodes that may be averaged: one Program's, in one version, on one split."""

    label: str = ""
    program_name: str | None = None
    program_digest: str | None
    policy_version: int
    split: str | None
    score: float | None = None
    """Where the source states it, as a Run does."""
    outcomes: list[Outcome] = attrs.field(factory=list, repr=False)


@attrs.define(kw_only=True, eq=False)
class Setting:
    """One environment version of one Benchmark, with all that was played in it."""

    environment_version: str | None
    benchmark: BenchmarkIdentity | None
    piles: list[Pile] = attrs.field(factory=list)

    @property
    def direction(self) -> ScoreDirection:
        return self.benchmark.score_direction if self.benchmark else "maximize"

    @property
    def parameters(self) -> dict[str, PolicyValue]:
        given = self.benchmark and self.benchmark.parameters
        return given if isinstance(given, dict) else {}


class Chosen(NamedTuple):
    setting: Setting
    pile: Pile
    outcome: Outcome


class Selection(NamedTuple):
    """Each takes what the page shows for it."""

    environment_version: str | None = None
    policy_version: int | None = None
    program: str | None = None
    split: str | None = None

    def narrow(self, settings: Sequence[Setting], source: str) -> list[Setting]:
        """Raises InputError, with what there is, if nothing is left."""
        if wanted := self.environment_version:
            exact = [each for each in settings if each.environment_version == wanted]
            names = [each.environment_version or _benchmark_id(each) for each in settings]
            settings = exact or [each for each in settings if _is_version(each, wanted)]
            if not settings:
                raise _lacking(source, "version", names)
        piles = [pile for setting in settings for pile in setting.piles]
        for what, wish, fits, name in (
            ("version", self.policy_version, self._is_policy, lambda p: f"v{p.policy_version}"),
            ("Program", self.program, self._is_program, _program_of),
            ("split", self.split, lambda p: p.split == self.split, lambda p: p.split),
        ):
            if wish is not None:
                piles, before = list(filter(fits, piles)), piles
                if not piles:
                    raise _lacking(source, what, map(name, before))
        kept = set(piles)
        narrowed = (attrs.evolve(s, piles=[p for p in s.piles if p in kept]) for s in settings)
        return [each for each in narrowed if each.piles or not kept]

    def _is_policy(self, pile: Pile) -> bool:
        return pile.policy_version == self.policy_version

    def _is_program(self, pile: Pile) -> bool:
        digest = (pile.program_digest or "").removeprefix("sha256:")
        start = (self.program or "").removeprefix("sha256:")
        return pile.program_name == self.program or (len(start) >= 6 and digest.startswith(start))


def choose(settings: Sequence[Setting], which: str | int, source: str) -> list[Chosen]:
    """The Episode that `which` names. A rank names one in each environment version.

    A whole id goes before an index, and an index before the start of an id.
    """
    if which in RANKS:
        ranks = [ranked(each.piles, each.direction) for each in settings]
        found = {order[str(which)].number for order in ranks if order}
        if not found:
            raise InputError(f"{source} has no Episode with a score, a return or a failure")
        return [each for each in _everything(settings) if each.outcome.number in found]
    word = f"#{which}" if isinstance(which, int) else which
    index = int(match[1]) if (match := _INDEX.fullmatch(word)) else None
    near = [
        each
        for each in _everything(settings)
        if each.outcome.number == index or (word and each.outcome.name.startswith(word))
    ]
    fitting = (
        [each for each in near if each.outcome.name == word]
        or [each for each in near if each.outcome.number == index]
        or near
    )
    if not fitting:
        raise InputError(
            f"none of the chosen Episodes of {source} has the id {clip(word, 100)!r}, an id that "
            "starts so, or that index; you may also say worst, median or best"
        )
    if len(fitting) > 1:
        names = _listed(each.outcome.name for each in fitting)
        raise InputError(f"{len(fitting):,} ids start with {clip(word, 100)!r}: {names}")
    return fitting


def ranked(piles: Iterable[Pile], direction: ScoreDirection) -> dict[str, Outcome]:
    """The worst, the median and the best, by score or else by return. Empty if none has either."""
    outcomes = [outcome for pile in piles for outcome in pile.outcomes]
    is_scored = any(each.score is not None for each in outcomes)
    sign = -1 if is_scored and direction == "minimize" else 1
    order = [
        # Among equal scores a failure is the worse, and then the lower return.
        (-math.inf if value is None else sign * value, not each.failure, each.reward or 0.0, each)
        for each in outcomes
        if (value := each.score if is_scored else each.reward) is not None or each.failure
    ]
    order.sort()
    places = (0, len(order) // 2, -1) if order else ()
    return {rank: order[place][-1] for rank, place in zip(RANKS, places, strict=False)}


def describe_ending(reason: str | None, terminated: bool, truncated: bool) -> str:
    kind = "terminated" if terminated else "truncated" if truncated else "unfinished"
    return f"{kind}: {reason}" if reason else kind


def short_digest(digest: str | None) -> str:
    return digest[7:19] if digest and digest.startswith("sha256:") else digest or ""


def _everything(settings: Iterable[Setting]) -> Iterable[Chosen]:
    return (Chosen(s, pile, each) for s in settings for pile in s.piles for each in pile.outcomes)


def _benchmark_id(setting: Setting) -> str | None:
    return setting.benchmark.id if setting.benchmark else None


def _program_of(pile: Pile) -> str:
    return pile.program_name or short_digest(pile.program_digest)


def _is_version(setting: Setting, word: str) -> bool:
    """By its Benchmark's id, by what follows the `@` or its start, or by both."""
    name, _, tail = (setting.environment_version or "").rpartition("@")
    asked, _, start = "".join(word.split()).rpartition("@")
    is_tail = bool(start) and tail.startswith(start) and asked in ("", name)
    return is_tail or word in (_benchmark_id(setting), name)


def _lacking(source: str, what: str, names: Iterable[str | None]) -> InputError:
    known = _listed(dict.fromkeys(filter(None, names)))
    return InputError(
        f"{source} has no trajectories of that {what}" + f"; it has {known}" * bool(known)
    )


def _listed(names: Iterable[str]) -> str:
    return printable(clip(", ".join(names), 400))
