"""Work out a source's figures. A Run's seed, its agent's command and the causes of faults stay out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from evopolicygym.report._failures import group_failures
from evopolicygym.report._groups import pair_up, summarize
from evopolicygym.report._model import Report, RunStory, Section, Submission
from evopolicygym.report._outcomes import Chosen, Pile, Setting
from evopolicygym.report._sources import Source
from evopolicygym.trajectory import version_difference

if TYPE_CHECKING:
    from evopolicygym.run import StoredRun


def figures(
    name: str, source: Source, settings: Sequence[Setting], requested: Sequence[int]
) -> Report:
    """One Section for each of `settings`, with one Group for each of its Piles."""
    sections = [_section(source, each) for each in settings]
    story = _story(source.run, sections[0]) if source.run else None
    every, chosen = (
        sum(len(pile.outcomes) for setting in each for pile in setting.piles)
        for each in (source.settings, settings)
    )
    return Report(
        name=name, sections=sections, run=story, requested=requested, left_out=every - chosen
    )


def _section(source: Source, setting: Setting) -> Section:
    known, own = setting.benchmark, setting.parameters
    metric = known.primary_metric if known else None
    rivals = _candidates(source.run, setting.piles) if source.run else setting.piles
    pairs = pair_up(rivals, setting.direction, metric, every=source.run is not None)
    if source.run:  # all pairs share the chance of error, but only these are of interest
        pairs = [each for each in pairs[::-1] if each.difference.reference == rivals[0].label]
    section = Section(
        benchmark_id=known.id if known else None,
        environment_version=setting.environment_version,
        primary_metric=metric,
        score_direction=known.score_direction if known else None,
        parameters=own,
        groups=summarize(setting.piles, metric),
        pairs=pairs,
        causes=group_failures(
            setting.piles, lambda pile, each: source.redactor(Chosen(setting, pile, each))
        ),
    )
    if not known:
        return section
    siblings = [
        each for each in source.settings if each.benchmark and each.benchmark.id == known.id
    ]
    distinctive = {
        name for name in own if any(s.parameters.get(name) != own[name] for s in siblings)
    }
    section = attrs.evolve(section, distinctive=frozenset(distinctive))
    if place := [each.benchmark is known for each in siblings].index(True):
        earlier = siblings[place - 1]
        difference = version_difference(earlier.benchmark, known)
        return attrs.evolve(
            section, compared_with=earlier.environment_version, difference=difference
        )
    return section


def _candidates(run: StoredRun, piles: Sequence[Pile]) -> list[Pile]:
    """Those of validation, the selected one first. The agent chose the Episodes of training."""
    tried = [pile for pile in piles if pile.label.endswith(", validation")]
    return sorted(tried, key=lambda pile: pile.program_name != run.selected_submission_id)


def _story(run: StoredRun, section: Section) -> RunStory:
    groups, budget = {each.label: each for each in section.groups}, run.config.episode_budget
    identity = run.agent.identity if run.agent else {}
    return RunStory(
        agent=" · ".join(identity[key] for key in ("provider", "model") if key in identity) or None,
        is_confined=run.agent is None or run.agent.confined,
        terminal_reason=run.terminal_reason,
        budget=budget,
        spent=run.episodes_used,
        submissions=[
            Submission(group=groups[each.submission_id], spent=budget - each.episodes_remaining)
            for each in run.submissions
            if each.submission_id in groups
        ],
        selected=run.selected_submission_id,
        candidates=[each for each in section.groups if each.label.endswith(", validation")],
        assessment=next((g for g in section.groups if g.label.endswith(", assessment")), None),
    )
