"""An update takes its batch: single trajectories, or whole groups of one task and policy version."""

from __future__ import annotations

import heapq
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Final, Literal, NamedTuple, TypeAlias

import attrs

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory._admission import Reason, Window
from evopolicygym.trajectory._selection import (
    OTHER_SPLIT,
    RewardKind,
    check_choices,
    group_key,
    is_in_split,
)
from evopolicygym.trajectory._store import pools
from evopolicygym.trajectory._store.database import Database
from evopolicygym.trajectory._store.reading import HEAD, Damaged, Reader
from evopolicygym.trajectory._store.versions import other_versions

PassedOver: TypeAlias = Reason | Literal["incomplete_group", "equal_rewards"]
_Member: TypeAlias = tuple[int, float | None]

_LARGEST: Final = 2**63 - 1
_POLL_SECONDS: Final = 0.05
_BATCH: Final = "FROM trajectories WHERE consumed_by = ? AND standing = 'already_consumed'"


@attrs.frozen
class Claim:
    """The batch of one update."""

    update_id: str
    trajectories: tuple[Trajectory, ...]
    resumed: bool
    """The update had claimed this batch before."""
    passed_over: Mapping[PassedOver, int]
    """How many of the store's other trajectories such a claim cannot take now, by reason."""
    remaining: int
    """How many it could still take. With `skip_equal`, it is at most that many."""
    group_size: int = 1
    other_versions: Mapping[str, str] = attrs.Factory(dict)
    """The other versions of this Benchmark that have trajectories left, each with what differs."""

    @property
    def groups(self) -> tuple[tuple[Trajectory, ...], ...]:
        """The trajectories, cut into their groups."""
        batch, size = self.trajectories, self.group_size
        return tuple(batch[start : start + size] for start in range(0, len(batch), size))


@attrs.frozen
class Request:
    """The arguments of `Store.claim`."""

    window: Window
    limit: int
    split: str
    group_size: int
    skip_equal: bool
    reward: RewardKind
    wait: float | None

    def __attrs_post_init__(self) -> None:
        check_choices(self.split, self.reward)
        for name, value in (("limit", self.limit), ("the group size", self.group_size)):
            if type(value) is not int or value < 1:
                raise InputError(f"{name} must be a positive integer, not {value!r}")
        if self.limit < self.group_size:
            raise InputError(f"a limit of {self.limit} holds no group of {self.group_size}")
        if self.skip_equal and self.group_size == 1:
            raise InputError("passing over equal rewards needs a group size of 2 or more")
        if self.wait is not None and not (type(self.wait) in (int, float) and self.wait >= 0):
            raise InputError(f"wait must be a number of seconds, 0 or more, not {self.wait!r}")

    @property
    def full_size(self) -> int:
        return min(self.limit - self.limit % self.group_size, _LARGEST)


def claim_batch(reader: Reader, update_id: str, request: Request) -> Claim:
    deadline = time.monotonic() + (request.wait or 0)
    while True:
        with reader.database.transaction():
            earlier = _earlier_batch(reader, update_id, request.group_size)
            batch = earlier or _consume(reader, update_id, request)
            reasons = _Survey(reader.database, request).outside_of(update_id)
        if batch or (left := deadline - time.monotonic()) <= 0:
            remaining = reasons.pop("ok", 0)
            mismatched = "environment_version_mismatch" in reasons
            others = other_versions(reader.database, request.window) if mismatched else {}
            size = request.group_size
            return Claim(update_id, batch, bool(earlier), reasons, remaining, size, others)
        time.sleep(min(left, _POLL_SECONDS))


def _earlier_batch(reader: Reader, update_id: str, size: int) -> tuple[Trajectory, ...]:
    query = f"SELECT {HEAD} {_BATCH} ORDER BY turn, policy_version, position"
    batch = tuple(map(reader.read, reader.database.execute(query, (update_id,))))
    keys = list(map(group_key, batch))
    if any(number % size for number in Counter(keys).values()):
        raise InputError(
            f"the update {update_id!r} has a batch already, which is not whole groups of {size}; "
            "ask for it as before, or use another update id"
        )
    if all(key == keys[index - index % size] for index, key in enumerate(keys)):
        return batch
    # It was claimed without groups, or imported from another store, which keeps no order.
    order = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    return tuple(sorted(batch, key=lambda each: order[group_key(each)]))


def _consume(reader: Reader, update_id: str, request: Request) -> tuple[Trajectory, ...]:
    """Read before marking, so that nothing is consumed that the update cannot be given."""
    database = reader.database
    read: dict[int, Trajectory] = {}
    while True:
        survey = _Survey(database, request)
        least = 1 if request.wait is None else request.full_size
        if survey.reasons["ok"] < least or len(chosen := survey.choose()) < least:
            return ()
        unread = ",".join(str(position) for position in chosen if position not in read)
        damaged = []
        for position, name, _, score, benchmark, contract in database.execute(
            f"SELECT {HEAD} FROM trajectories WHERE position IN ({unread})"
        ):
            try:
                read[position] = reader.read(
                    (position, name, update_id, score, benchmark, contract)
                )
            except Damaged:
                damaged.append(position)
        if not damaged:
            pools.withdraw(database, chosen, "already_consumed", update_id)
            return tuple(read[position] for position in chosen)
        pools.withdraw(database, damaged, "invalid_action_evidence")


class _Kind(NamedTuple):
    """Pools that are alike to a claim."""

    cohort: int
    size: int
    rewards_vary: int
    scores_vary: int


class _Survey:
    """What a store has for a request, from its running counts alone."""

    def __init__(self, database: Database, request: Request) -> None:
        self._database, self._request = database, request
        self.reasons: Counter[PassedOver] = Counter()
        self._cohorts: defaultdict[int, list[int]] = defaultdict(list)  # by policy version
        self._kinds: defaultdict[int, list[_Kind]] = defaultdict(list)  # by cohort
        for cohort, environment, policy, split, standing, count in database.execute(
            """SELECT id, environment_version, policy_version, split, standing, count
            FROM tallies JOIN cohorts ON id = cohort WHERE count > 0"""
        ):
            if (reason := request.window.objection(environment, policy) or standing) != "ok":
                self.reasons[reason] += count
            elif not is_in_split(split, request.split):
                self.reasons[OTHER_SPLIT] += count
            else:
                self._cohorts[policy].append(cohort)
                self._count_groups(cohort, count)

    def outside_of(self, update_id: str) -> dict[PassedOver, int]:
        """The reasons of the trajectories that are not in the update's batch."""
        reasons = self.reasons.copy()
        for environment, policy, count in self._database.execute(
            f"SELECT environment_version, policy_version, count(*) {_BATCH} GROUP BY 1, 2",
            (update_id,),
        ):
            objection = self._request.window.objection(environment, policy)
            reasons[objection or "already_consumed"] -= count
        return dict(+reasons)

    def choose(self) -> list[int]:
        """The positions of the batch: the oldest policy version first, and then the oldest row."""
        chosen: list[int] = []
        select = self._singles if self._request.group_size == 1 else self._groups
        for _, cohorts in sorted(self._cohorts.items()):
            if room := self._request.full_size - len(chosen):
                chosen += islice(select(cohorts, room), room)
        return chosen

    def _count_groups(self, cohort: int, samples: int) -> None:
        request = self._request
        if request.group_size == 1:
            self.reasons["ok"] += samples
            return
        query = "SELECT * FROM pool_tallies WHERE cohort = ? AND size >= ?"
        for *key, count in self._database.execute(
            query, (cohort, min(request.group_size, samples + 1))
        ):
            kind = _Kind(*key)
            whole = count * (kind.size - kind.size % request.group_size)
            samples -= whole
            varies = kind.scores_vary if request.reward == "score" else kind.rewards_vary
            if varies or not request.skip_equal:
                self.reasons["ok"] += whole
                self._kinds[cohort].append(kind)
            else:
                self.reasons["equal_rewards"] += whole
        self.reasons["incomplete_group"] += samples

    def _singles(self, cohorts: Sequence[int], room: int) -> Iterator[int]:
        query = """SELECT position FROM trajectories INDEXED BY claimable
            WHERE standing = 'ok' AND cohort = ? ORDER BY position LIMIT ?"""
        found = (self._database.execute(query, (cohort, room)) for cohort in cohorts)
        return chain.from_iterable(heapq.merge(*found))

    def _groups(self, cohorts: Sequence[int], room: int) -> Iterator[int]:
        database, request = self._database, self._request
        wanted = room // request.group_size  # each of these pools has at least one group
        query = """SELECT oldest, id FROM pools INDEXED BY groupable WHERE +size > 1
            AND cohort = ? AND size = ? AND rewards_vary = ? AND scores_vary = ?
            ORDER BY oldest LIMIT ?"""
        kinds = (kind for cohort in cohorts for kind in self._kinds[cohort])
        oldest = heapq.merge(*(database.execute(query, (*kind, wanted)) for kind in kinds))
        groups = (
            _cut(pools.members(database, pool, request.reward), request)
            for _, pool in islice(oldest, wanted)
        )
        return chain.from_iterable(heapq.merge(*groups))


def _cut(members: Iterator[_Member], request: Request) -> Iterator[list[int]]:
    """A pool's groups, oldest first.

    With `skip_equal`, a group that would be all equal keeps its last place for the next sample that
    differs, and those in between wait for the next group.
    """
    waiting: deque[_Member] = deque()
    needed = 2 if request.skip_equal else 0
    while True:
        group: list[int] = []
        seen: set[float] = set()
        passed = []
        while len(group) < request.group_size:
            if not (member := waiting.popleft() if waiting else next(members, None)):
                return
            position, reward = member
            if reward is not None and reward not in seen:
                seen.add(reward)
            elif request.group_size - len(group) <= needed - len(seen):
                passed.append(member)
                continue
            group.append(position)
        yield group
        waiting.extendleft(reversed(passed))
