"""Which parts of a task are its answer, and whether the first observation gives that away."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from codegen import resolve_space
from codegen.runtime import show
from evopolicygym._records import BenchmarkFixture, EpisodeSpec
from evopolicygym.authoring._conformance.findings import Fault
from evopolicygym.authoring._conformance.leaks import Path, leaves
from evopolicygym.authoring._conformance.planning import Plans
from evopolicygym.authoring._conformance.playthrough import started
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.policy import PolicyValue

_ANSWER = re.compile(
    r"(?:(?:correct|expected|final|gold|reference|right|true)_?)?(?:answer|solution)s?(?:_?key)?"
    r"|(?:correct|expected|gold)(?:_?(?:choice|option|output|result|value))?|ground_?truth",
    re.IGNORECASE,
)
_SHORTEST_UNMISTAKABLE = 6
_FEWEST_FOR_A_PATTERN = 3


class Answers:
    """A field is an answer if its schema has `writeOnly: true` or, failing that, by its name."""

    def __init__(self, subject: Subject) -> None:
        schema = subject.contract and subject.contract.scenario
        forms = resolve_space(schema).intended_forms if schema else ()
        self._stated = {
            key: field.write_only
            for form in forms
            for key, field in form.properties.items()
            if field.write_only is not None
        }

    def includes(self, path: Path) -> bool:
        if path and path[0] in self._stated:
            return self._stated[str(path[0])]
        return any(isinstance(key, str) and _ANSWER.fullmatch(key) for key in path)

    def of(self, scenario: PolicyValue) -> dict[Path, list[str]]:
        """The words of each answer. Those of a list stand together."""
        found: dict[Path, list[str]] = {}
        for path, value in leaves(scenario):
            if self.includes(path) and (word := _word(value)):
                found.setdefault(tuple(key for key in path if isinstance(key, str)), []).append(
                    word
                )
        return found


class _Opening(NamedTuple):
    episode: EpisodeSpec
    text: str
    answers: dict[Path, list[str]]


def check_first_observations(subject: Subject, plans: Plans) -> None:
    answers = Answers(subject)
    openings = list(_openings(subject, answers, chain(*plans.values())))
    for field in dict.fromkeys(field for each in openings for field in each.answers):
        if leak := _leak([each for each in openings if field in each.answers], field, answers):
            name = "/".join(map(str, field))
            message = (
                f"the first observation shows the task's `{name}`; if it is meant to, as in a "
                f"passage to read, give `{field[0]}` the keyword `writeOnly: false`"
            )
            fault = Fault("observation.answer_leak", message, "no answer")
            fault.found = show(", ".join(leak.answers[field]))
            fault.step, fault.fixture = 0, BenchmarkFixture(leak.episode, [])
            subject.findings.add(fault)


def _openings(
    subject: Subject, answers: Answers, episodes: Iterable[EpisodeSpec]
) -> Iterator[_Opening]:
    seen: list[PolicyValue] = []
    for episode in episodes:
        if episode.scenario not in seen and (words := answers.of(episode.scenario)):
            if not subject.budget.affords("Answers in first observations", environments=1):
                return
            seen.append(episode.scenario)
            with suppress(Fault), started(subject, episode) as play:  # exploring reports faults
                yield _Opening(episode, _text(value for _, value in leaves(play.initial)), words)


def _leak(openings: list[_Opening], field: Path, answers: Answers) -> _Opening | None:
    """An answer may be there by chance, among choices, or in text that every task has."""
    showing = []
    for opening in openings:
        words = opening.answers[field]
        rest = [(at, v) for at, v in leaves(opening.episode.scenario) if not answers.includes(at)]
        choices = {_word(value) for path, value in rest if len(path) > 1}
        if choices.issuperset(words) or not _shows(opening.text, words):
            continue
        others = [each for each in openings if each.answers[field] != words]
        if 2 * sum(_shows(each.text, words) for each in others) > len(others):
            continue
        is_added = not _shows(_text(value for _, value in rest), words)
        if others and is_added and sum(map(len, words)) >= _SHORTEST_UNMISTAKABLE:
            return opening
        showing.append(opening)
    is_a_pattern = len(showing) >= _FEWEST_FOR_A_PATTERN and 3 * len(showing) >= 2 * len(openings)
    return showing[0] if is_a_pattern else None


def _word(value: PolicyValue) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip().casefold() if isinstance(value, str | int | float) else ""


def _text(values: Iterable[PolicyValue]) -> str:
    return "\n".join(map(_word, values))


def _shows(text: str, words: list[str]) -> bool:
    """Each as a whole word or number, so that 3 is not found in 13 or in 3.5."""
    return all(
        word in text
        and re.search(rf"(?<![a-z\d])(?<!\d\.){re.escape(word)}(?![a-z\d]|\.0*[1-9])", text)
        for word in words
    )
