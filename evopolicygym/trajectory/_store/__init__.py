"""Trajectories in one SQLite file, each of which goes to exactly one update.

A trajectory is a row of `trajectories`, which has all that a query needs, and a compressed body in
`bodies`. Its Benchmark and tool contract are in `shared`, once for all that have the same. The row's
*standing* is what admission says of the record alone, whatever an update's versions are:

    reward_not_ready --add, with rewards--> ok --claim, or add with consumed_by--> already_consumed
                                            |
                                            +--claim finds it damaged--> invalid_action_evidence

A trajectory may also enter with any standing, and late rewards lead to the one that they deserve.

Invariants, which hold whenever no transaction is open:

1. An id names one sample. A second record under it may bring rewards, a judgement or `consumed_by`,
   and nothing else.
   No trajectory is removed, and its `position`, the order of adding, never changes.
2. A `consumed_by` that has been committed never changes. An update's batch is exactly the rows with
   its id and the standing `already_consumed`, so the same id gets the same batch again.
3. A claim consumes only what it has read, in the transaction that marks it.
4. `tallies` counts the rows of each cohort and standing, and `pools` describes the rows of each task
   whose standing is `ok`. Whoever inserts, changes or deletes a row tells the module `pools`.
5. A body holds nothing that a claim or `set_scores` changes, and the digest covers none of that.
6. Each change is one transaction, which excludes other writers and is synced before it returns.
   No read stays open while a caller's code runs.
7. The file's version is the number of migrations that it has had. Opening it applies the rest, all
   or none, and only a program that knows exactly that version writes to it. A file that cannot be
   written is read in the version that it has.

`tables` has the migrations; `adding`, `reading`, `bodies`, `claiming` and `pools` each do one job on the tables.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self, SupportsFloat

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory._admission import Window
from evopolicygym.trajectory._judging import awaiting_judge, judged
from evopolicygym.trajectory._packing import Packed, pack
from evopolicygym.trajectory._records import AnyTrajectory, several, typed
from evopolicygym.trajectory._selection import TRAIN, RewardKind
from evopolicygym.trajectory._store import pools
from evopolicygym.trajectory._store.adding import Added, add_all
from evopolicygym.trajectory._store.claiming import Claim, Request, claim_batch
from evopolicygym.trajectory._store.database import Database
from evopolicygym.trajectory._store.reading import Reader
from evopolicygym.trajectory._store.tables import MIGRATIONS
from evopolicygym.trajectory._summary import TrajectorySummary

__all__ = ["Added", "Claim", "Store", "add_packed"]


class Store:
    """A file of trajectories that any number of threads and processes may use at once.

    Each change is one transaction, on the disk before the call returns. Open a Store in the
    process that uses it. One that is read-only, or is in such a folder, can be read. Raises
    InputError for a file that is no store or is of a newer format, and StoreError where SQLite
    fails.
    """

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self.path = Path(path)
        self._database = Database(self.path, MIGRATIONS, create=create)
        self._execute = self._database.execute
        self._reader = Reader(self._database)

    def add(self, trajectories: Iterable[AnyTrajectory], *, pending: bool = False) -> Added:
        """Add all of the trajectories or, on any error, none. They are read one at a time.

        One whose id is there already is kept once; it may bring the rewards that were pending, or
        the news that it was consumed. Any other difference under one id raises InputError.
        With `pending`, no claim takes them until `judge` has given them a reward.
        """
        prepare = awaiting_judge if pending else pack
        return add_packed(self, map(prepare, map(typed, several(trajectories))))

    def judge(
        self, judge: str, rewards: Mapping[str, SupportsFloat] | Iterable[tuple[str, SupportsFloat]]
    ) -> Added:
        """Add a judge's reward, by id, to the return of each trajectory: of all or, on error, none.

        A trajectory takes one judgement, before it is consumed, and giving the same again does
        nothing. One that was pending becomes claimable. Its score stays the Benchmark's.
        """
        if type(judge) is not str or not judge:
            raise InputError(f"the judge's name must be some text, not {judge!r}")

        def each_judged() -> Iterator[Packed]:
            for name, reward in rewards.items() if isinstance(rewards, Mapping) else rewards:
                if not (isinstance(name, str) and (head := self._reader.find(name))):
                    raise InputError(f"{self.path} has no trajectory with the id {name!r}")
                yield judged(self._reader.read(head), judge, reward)

        return add_packed(self, each_judged())

    def claim(
        self,
        update_id: str,
        *,
        environment_version: str | Iterable[str],
        policy_version: int,
        max_policy_lag: int = 0,
        limit: int,
        split: str = TRAIN,
        group_size: int | None = None,
        skip_equal: bool = False,
        reward: RewardKind = "return",
        wait: float | None = None,
    ) -> Claim:
        """Admit up to `limit` trajectories and mark them consumed by the update, in one step.

        Name several environment versions to take them all, as after a refactoring.
        They are of `split`, or of any split for "all". One that has no split counts as "train".
        The oldest policy version goes first, so that slow rollouts are used before they go stale.
        A trajectory that was damaged on the disk is passed over as `invalid_action_evidence`.

        With `group_size`, the batch is whole groups of that many samples of one task and policy
        version, each group adjacent. `skip_equal` passes over groups whose `reward` is all equal.
        With `wait`, it is a full batch or, after that many seconds, nothing.

        An update that has a batch gets that batch again, whatever the other arguments are, or
        InputError if it cannot be cut into the groups that are asked for. One that found nothing
        has no batch, and may ask again.
        """
        window = Window(environment_version, policy_version, max_policy_lag)
        if type(update_id) is not str or not update_id:
            raise InputError(f"the update id must be some text, not {update_id!r}")
        size = 1 if group_size is None else group_size
        request = Request(window, limit, split, size, skip_equal, reward, wait)
        return claim_batch(self._reader, update_id, request)

    def summaries(self, evaluation_id: str | None = None) -> Iterator[TrajectorySummary]:
        """A summary of each trajectory, or of one evaluation's, in the order of adding.

        No steps are read.
        """
        return self._reader.summaries(evaluation_id)

    def ids_of(self, evaluation_id: str) -> list[str]:
        """The ids of one evaluation's trajectories, in the order of adding."""
        query = "SELECT trajectory_id FROM trajectories WHERE evaluation_id = ? ORDER BY position"
        return [name for (name,) in self._execute(query, (evaluation_id,))]

    def set_scores(self, scores: Iterable[tuple[str, float]]) -> None:
        """Say, by id, what trajectories counted for in their Benchmark's score."""
        with self._database.transaction():
            pools.rescore(self._database, scores)

    def __iter__(self) -> Iterator[Trajectory]:
        """The trajectories that are there now, in the order of adding, one at a time."""
        return self._reader.trajectories()

    def __len__(self) -> int:
        return int(self._execute("SELECT total(count) FROM tallies")[0][0])

    def __getitem__(self, trajectory_id: str) -> Trajectory:
        if head := self._reader.find(trajectory_id):
            return self._reader.read(head)
        raise KeyError(trajectory_id)

    def __contains__(self, trajectory_id: str) -> bool:
        return self._reader.find(trajectory_id) is not None

    def close(self) -> None:
        """Close the file. Leaving a `with` block does this too."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def add_packed(store: Store, samples: Iterable[Packed]) -> Added:
    """`Store.add`, for trajectories that were packed as they were sealed."""
    return add_all(store._reader, samples)
