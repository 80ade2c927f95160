"""Time limits for a server, which do not count the time for which we were not listening.

Environments, the store and the caller's hooks all run on the event loop. While one of them holds
it, a reply that came in time lies unread.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import Final, TypeVar

_TICKS: Final = 100

_T = TypeVar("_T")


async def within(seconds: float, work: Awaitable[_T]) -> _T:
    """Raises TimeoutError. The time passes in ticks, so the longest hold-up costs only one."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def tick(left: int) -> None:
        nonlocal timer
        if left:
            timer = loop.call_later(seconds / _TICKS, tick, left - 1)
        else:
            limit.reschedule(loop.time())

    async with asyncio.timeout(None) as limit:
        timer = loop.call_later(seconds / _TICKS, tick, _TICKS - 1)
        try:
            return await work
        finally:
            timer.cancel()
