"""A limit on the sessions that compute at once, which bounds the memory of their temporary arrays."""

import time
from collections import deque
from collections.abc import Callable, Hashable
from threading import Condition, Thread, current_thread

# A slot that has been held for longer, as by a search, no longer delays other sessions.
SLOT_TIMEOUT_SECONDS = 10
_POLL_INTERVAL_SECONDS = 0.2


class RunQueue:
    """Admits script threads in order of arrival, from at most `slot_count` sessions at once. Thread-safe."""

    def __init__(self, slot_count: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._slot_count = slot_count
        self._clock = clock
        # The session and the admission time of each admitted thread.
        self._holders: dict[Thread, tuple[Hashable, float]] = {}
        self._waiting_threads: deque[Thread] = deque()
        self._condition = Condition()

    def acquire_slot(self, session_id: Hashable) -> None:
        """Block until the current thread is admitted. A rerun takes over the slot of the run that it interrupts."""
        thread = current_thread()
        with self._condition:
            if thread in self._holders:
                return
            self._waiting_threads.append(thread)
            while (start_time := self._find_start_time(thread, session_id)) is None:
                self._condition.wait(_POLL_INTERVAL_SECONDS)
            self._waiting_threads.remove(thread)
            self._holders[thread] = session_id, start_time
            self._condition.notify_all()

    def release_slot(self) -> None:
        """Free the slot of the current thread, if it has one."""
        with self._condition:
            self._holders.pop(current_thread(), None)
            self._condition.notify_all()

    def _find_start_time(self, thread: Thread, session_id: Hashable) -> float | None:
        """Return the time from which the slot of `thread` counts, or None if it must wait."""
        now = self._clock()
        self._holders = {holder: slot for holder, slot in self._holders.items() if holder.is_alive()}
        start_times = {
            session: start for session, start in self._holders.values() if now - start < SLOT_TIMEOUT_SECONDS
        }
        if session_id in start_times:
            return start_times[session_id]
        return now if thread is self._waiting_threads[0] and len(start_times) < self._slot_count else None
