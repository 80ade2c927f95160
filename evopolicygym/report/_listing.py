"""Which Episodes a page features, and the list of them all, for its script."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from evopolicygym._base.json_values import Json
from evopolicygym._base.text import clip
from evopolicygym.report import _limits
from evopolicygym.report._blocks import Blocks
from evopolicygym.report._holding import Holder
from evopolicygym.report._model import Group, Report, Section
from evopolicygym.report._outcomes import Chosen, Outcome, Pile, Setting, ranked
from evopolicygym.report._privacy import without_any_seed
from evopolicygym.report._sources import Source

_WATCHED_PAIRS = 3


class Listing:
    """Of one section. `detailed` are its Groups that have charts and Episodes of their own."""

    def __init__(
        self, source: Source, setting: Setting, section: Section, share: int, lead: Group | None
    ) -> None:
        self._source, self._setting, self._section = source, setting, section
        self._piles = dict(zip(setting.piles, section.groups, strict=True))
        self._lead = next((pile for pile, group in self._piles.items() if group is lead), None)
        latest = dict.fromkeys(filter(None, [self._lead, *reversed(setting.piles)]))
        self._detailed = list(latest)[:share]
        self.listed = 0
        self.detailed = [self._piles[pile] for pile in self._detailed]
        self._ranks = _numbers(ranked(setting.piles, setting.direction))
        self._pile_ranks = {p: _numbers(ranked([p], setting.direction)) for p in self._detailed}
        self._places = {
            each.number: (pile, each) for pile in setting.piles for each in pile.outcomes
        }

    def find(self, numbers: Iterable[int]) -> list[Chosen]:
        return [Chosen(self._setting, *self._places[n]) for n in numbers if n in self._places]

    def featured(self) -> list[Chosen]:
        first = self._pile_ranks[self._lead] if self._lead else self._ranks
        numbers = chain(
            first.values(),
            (cause.numbers[0] for cause in self._section.causes),
            *(pair.widest for pair in self._section.pairs[:_WATCHED_PAIRS]),
            self._ranks.values(),
            *(ranks.values() for ranks in self._pile_ranks.values()),
        )
        return self.find(dict.fromkeys(numbers))

    def spare(self) -> list[Chosen]:
        """The worst first, and all that share a task together, so that they can be watched so."""
        sign = 1 if self._setting.direction == "maximize" else -1
        tasks: dict[Hashable, list[int]] = {}
        outcomes = (each for pile in self._detailed for each in pile.outcomes)
        for each in sorted(
            outcomes, key=lambda each: (not each.failure, sign * (each.score or 0.0))
        ):
            tasks.setdefault(self._source.task_of(each), []).append(each.number)
        return self.find(list(chain(*tasks.values()))[: 10 * _limits.HELD_EPISODES])

    def as_json(self, holder: Holder, requested: Sequence[int], room: int) -> Json:
        """With every held Episode, and the latest `room` of the others."""
        section, order, held = self._section, sorted(self._places), holder.held
        featured = [each.outcome.number for each in self.featured()]
        listed = {*order[len(order) - room :], *featured, *(n for n in held if n in self._places)}
        self.listed = len(listed)
        causes = {n: at for at, cause in enumerate(section.causes) for n in cause.numbers}
        piles: dict[Pile, int] = {}
        tasks: dict[Hashable, int] = {}  # a task's own id may tell its seed
        endings: dict[str, int] = {}
        rows: list[Json] = []
        for number in sorted(listed):
            pile, each = self._places[number]
            name = held.get(number) or without_any_seed(each.name)
            task = tasks.setdefault(self._source.task_of(each), len(tasks))
            earned = [_finite(each.score), _finite(each.reward), each.steps]
            ending = endings.setdefault(each.ending, len(endings))
            has_steps = int(number in held and number not in holder.stepless)
            group = piles.setdefault(pile, len(piles))
            rows.append(
                [
                    number,
                    clip(name, 100, "ends"),
                    group,
                    task,
                    *earned,
                    ending,
                    causes.get(number),
                    has_steps,
                ]
            )
        asked: list[Json] = [number for number in requested if number in self._places]
        return {
            "direction": self._setting.direction,
            "isScored": any(group.scores for group in section.groups),
            "groups": [
                {
                    "label": clip(self._piles[pile].label, 200),
                    "title": clip(self._piles[pile].title, 80),
                    "ranks": {**self._pile_ranks.get(pile, {})},
                }
                for pile in piles
            ],
            "group": piles[self._lead] if self._lead in piles and not asked else "",
            "endings": [clip(each, 80) for each in endings],
            "causes": [
                {
                    "failure": c.failure,
                    "message": clip(c.message, 300),
                    "place": c.place,
                    "count": c.count,
                    "example": c.numbers[0],
                }
                for c in section.causes
            ],
            "ranks": {**self._ranks},
            "asked": asked,
            "first": next(chain(asked, featured, order[:1]), None),
            "rows": rows,
        }


def list_episodes(
    report: Report, source: Source, settings: Sequence[Setting], blocks: Blocks, *, replay: bool
) -> list[Listing]:
    """One for each section that is shown. Their data, and the Episodes', go into `blocks`."""
    sections, lead = (
        report.sections[: _limits.SECTIONS],
        report.run.featured if report.run else None,
    )
    shares = _limits.share([len(each.groups) for each in sections], _limits.DETAILED_GROUPS)
    listings = [
        Listing(source, setting, section, share, lead)
        for setting, section, share in zip(settings, sections, shares, strict=False)
    ]
    holder = Holder(source, blocks, replay=replay)
    for chosen in chain(*(each.find(report.requested) for each in listings)):
        holder.hold_requested(chosen)
    holder.hold_featured(list(_in_turns(each.featured() for each in listings)))
    holder.hold_spare(list(_in_turns(each.spare() for each in listings)))
    sizes = [sum(group.episodes for group in each.groups) for each in sections]
    for at, (listing, room) in enumerate(
        zip(listings, _limits.share(sizes, _limits.LISTED_EPISODES), strict=True)
    ):
        blocks.add(f"section-{at}", listing.as_json(holder, report.requested, room))
    return listings


def _in_turns(lists: Iterable[Sequence[Chosen]]) -> Iterator[Chosen]:
    return filter(None, chain(*zip_longest(*lists)))


def _numbers(ranks: Mapping[str, Outcome]) -> dict[str, int]:
    return {rank: each.number for rank, each in ranks.items()}


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
