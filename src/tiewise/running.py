"""Long work: its progress bar, its time limit, its threads and its seed."""

import os
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from numbers import Integral, Real
from typing import Any, Self, TypeVar

from threadpoolctl import ThreadpoolController

from tiewise.errors import TiewiseError

Item = TypeVar("Item")
Result = TypeVar("Result")

SEEDS = 2**31
"""Seeds that tiewise chooses lie below this, so that they fit the integers of any program, R's included."""
PIECES = 8
"""Long work is done in so many pieces at a time, however many cores there are."""
_QUIET_SECONDS = 1.5
"""A job that ends sooner shows no progress bar."""


class OutOfTime(Exception):
    """`max_time` has passed. An estimator turns this into a ConvergenceError with its last values."""


def chosen_seed(seed: int | None) -> int:
    """The user's seed, or a new one that the result can record."""
    if seed is None:
        return secrets.randbelow(SEEDS)
    if not isinstance(seed, Integral) or seed < 0:
        raise TiewiseError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return int(seed)


class _OneBlasThread:
    """Our matrices are small, and idle BLAS threads spin on the cores that the chains need.

    The limit holds for the whole process, so the first run to start sets it and the last to end lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._runs = 0
        self._libraries: Any = None
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._runs == 0:
                self._libraries = self._libraries or ThreadpoolController()
                self._limit = self._libraries.limit(limits=1, user_api="blas")
            self._runs += 1

    def __exit__(self, *details: object) -> None:
        with self._lock:
            self._runs -= 1
            if self._runs == 0:
                self._limit.restore_original_limits()


_ONE_BLAS_THREAD = _OneBlasThread()


class Run:
    """The context of one long job.

    Compiled code ignores Ctrl-C, so work goes in pieces of about 0.1 s with `check` between them.
    """

    def __init__(self, title: str, max_time: float | None = None, n_jobs: int | None = None) -> None:
        if max_time is not None and not (isinstance(max_time, Real) and max_time > 0):
            raise TiewiseError(f"max_time must be a positive number of seconds, not {max_time!r}.")
        if n_jobs is not None and not (isinstance(n_jobs, Integral) and (n_jobs >= 1 or n_jobs == -1)):
            raise TiewiseError(f"n_jobs must be 1 or more, or -1 for every core, not {n_jobs!r}.")
        self.title = title
        self.max_time = max_time
        self.n_jobs = n_jobs or -1
        self._started = time.monotonic()
        self._exits = ExitStack()
        self._pool: ThreadPoolExecutor | None = None
        self._bar: Any = None
        self._share, self._stage = 0.0, ""

    def __enter__(self) -> Self:
        self._exits.enter_context(_ONE_BLAS_THREAD)
        if self.n_jobs != 1:
            # More threads than cores would push each other's networks out of the cache.
            self._pool = ThreadPoolExecutor(os.cpu_count() if self.n_jobs == -1 else self.n_jobs)
            self._exits.callback(self._pool.shutdown, cancel_futures=True)
        return self

    def __exit__(self, *details: object) -> None:
        self._exits.close()

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], threaded: bool = True
    ) -> list[Result]:
        """Do one short piece of work per item, on threads, then `check`."""
        items = list(items)
        mapper = self._pool.map if self._pool and threaded and len(items) > 1 else map
        results = list(mapper(work, items))
        self.check()
        return results

    def stream(
        self, work: Callable[[Item], Result], items: Iterable[Item], threaded: bool = True
    ) -> Iterator[Result]:
        """As `map`, for more items or results than memory should hold."""
        left = iter(items)
        while some := list(islice(left, PIECES if threaded else 1)):
            yield from self.map(work, some)

    def report(self, share: float, stage: str = "") -> None:
        """Say how much of the job is done, from 0 to 1, then `check`."""
        self._share, self._stage = min(share, 1.0), stage
        self.check()

    def check(self) -> None:
        """Refresh the bar, which only a terminal or a notebook gets, and enforce the time limit."""
        elapsed = time.monotonic() - self._started
        if self.max_time is not None and elapsed > self.max_time:
            raise OutOfTime
        if self._bar is None and elapsed > _QUIET_SECONDS:
            from tqdm import tqdm

            watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
            bar = tqdm(desc=self.title, total=1.0, leave=False, bar_format=layout, disable=not watched)
            self._bar = self._exits.enter_context(bar)
        if self._bar is not None:
            self._bar.n = self._share
            self._bar.set_postfix_str(self._stage)
