"""Share an evaluation's Episodes among workers, and put their results back in order. No I/O."""

from __future__ import annotations

from collections.abc import Iterator

from evopolicygym._episode.faults import Fault
from evopolicygym.evaluation._runner import Batch
from evopolicygym.evaluation._scorecard import Finished

_MOST_EPISODES = 256
_MOST_WAITING_BYTES = 8 * 2**20


class Schedule:
    """Results are released in planned order, so they do not depend on the number of workers.

    That holds for a fault too: it is raised after every Episode before it.
    """

    def __init__(self, whole: Batch, workers: int, batch_seconds: float) -> None:
        self._whole = whole
        self._workers = workers
        self._batch_seconds = batch_seconds
        self._end = len(whole.plan)
        self._assigned = 0
        self._released = 0
        self._waiting: dict[int, tuple[Finished | Fault, int]] = {}
        self._waiting_bytes = 0
        self._latest_bytes = 0

    @property
    def is_complete(self) -> bool:
        return self._released == len(self._whole.plan)

    def assign(self, episode_seconds: float | None) -> Batch | None:
        """The next Episodes for an idle worker that took this long for each of its last ones.

        There are none while results pile up behind a slow Episode, which keeps memory flat.
        """
        left = self._end - self._assigned
        if left <= 0 or self._waiting_bytes > _MOST_WAITING_BYTES:
            return None
        count = min(
            int(self._batch_seconds / episode_seconds) if episode_seconds else 1,
            left // (2 * self._workers),  # smaller towards the end, so that all finish together
            _MOST_WAITING_BYTES // (self._latest_bytes + 1),
            _MOST_EPISODES,
        )
        first, self._assigned = self._assigned, self._assigned + max(count, 1)
        return self._whole._replace(
            first_index=first, plan=self._whole.plan[first : self._assigned]
        )

    def accept(self, index: int, result: Finished | Fault, size: int) -> None:
        self._waiting[index] = result, size
        self._waiting_bytes += size
        self._latest_bytes = size
        if isinstance(result, Fault):
            self._end = min(self._end, index)

    def release(self) -> Iterator[Finished]:
        """The results that are next in order. Raises the fault if that is next."""
        while self._released in self._waiting:
            result, size = self._waiting.pop(self._released)
            if isinstance(result, Fault):
                raise result.restore()
            self._waiting_bytes -= size
            self._released += 1
            yield result
