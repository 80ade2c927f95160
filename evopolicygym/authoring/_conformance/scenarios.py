"""Which parts of a scenario are secret.

A scenario may also hold what is public anyway: a goal that is observed, a task that the spec
lists, the name of the split, or a category to report scores by. Feedback may repeat those.
"""

from __future__ import annotations

from itertools import chain, islice

from evopolicygym._episode.tasks import has_tasks
from evopolicygym._records import EpisodeRecord
from evopolicygym.authoring._conformance.answers import Answers
from evopolicygym.authoring._conformance.leaks import (
    Path,
    find_value,
    is_telling,
    leaves,
    spec_texts,
)
from evopolicygym.authoring._conformance.planning import Plans
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.policy import PolicyValue

_MOST_LEAVES = 64
_CATEGORIES = frozenset({"category", "difficulty", "domain", "level", "subject", "tags", "topic"})


class ScenarioSecrets:
    def __init__(self, subject: Subject, plans: Plans) -> None:
        self._spec = spec_texts(subject.spec)
        self._answers = Answers(subject)
        self._splits = [[dict(leaves(each.scenario)) for each in plan] for plan in plans.values()]
        self._tasks = list({repr(each): each for each in chain(*self._splits)}.values())
        self._is_task_set = has_tasks(subject.benchmark) or any(
            self._answers.includes(path) for task in self._tasks[:1] for path in task
        )

    def private_leaves(self, record: EpisodeRecord) -> dict[Path, PolicyValue]:
        """The scalars that neither the spec nor the first observation gives."""
        shown = {(path[-1:], value) for path, value in leaves(record.initial_observation)}
        return {
            path: value
            for path, value in islice(leaves(record.episode.scenario), _MOST_LEAVES)
            if (path[-1:], value) not in shown
            and not self._is_category(path)
            and not (isinstance(value, str) and find_value(self._spec, value))
            and (self._varies(path) or (is_telling(value) and not self._tells_the_split(path)))
        }

    def telling_parts(self, record: EpisodeRecord) -> list[PolicyValue]:
        """The secrets that could not appear in Feedback by chance."""
        parts = [value for value in self.private_leaves(record).values() if is_telling(value)]
        scenario = record.episode.scenario
        if isinstance(scenario, dict) and any(
            not self._tells_the_split(path) for path, _ in leaves(scenario)
        ):
            parts.append(scenario)
        return parts

    def _is_category(self, path: Path) -> bool:
        """By its name or, in a set of tasks, because many tasks have each of its values."""
        if not path or self._answers.includes(path):
            return False
        if any(key in _CATEGORIES for key in path):
            return True
        values = {task.get(path) for task in self._tasks}
        return self._is_task_set and 1 < len(values) <= len(self._tasks) / 2

    def _varies(self, path: Path) -> bool:
        return any(len({each.get(path) for each in split}) > 1 for split in self._splits)

    def _tells_the_split(self, path: Path) -> bool:
        return not self._varies(path) and len({split[0].get(path) for split in self._splits}) > 1
