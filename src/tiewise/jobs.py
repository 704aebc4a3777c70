"""Independent jobs, through joblib: on threads, or wherever `joblib.parallel_config` sends them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from tiewise.errors import TiewiseError
from tiewise.running import OutOfTime, Run

Result = TypeVar("Result")


@dataclass
class _Leash:
    """How jobs learn that they should stop. In another process only the time limit reaches them."""

    max_time: float | None
    parent: Run | None = None
    pulled: bool = False

    def __reduce__(self) -> tuple[object, ...]:
        return _Leash, (self.max_time,)


class _Job(Run):
    """One thread, and no progress bar of its own."""

    def __init__(self, leash: _Leash) -> None:
        super().__init__("", leash.max_time, 1)
        self._leash = leash

    def check(self) -> None:
        if self._leash.pulled:
            raise OutOfTime
        if self._leash.parent:
            self._leash.parent.check()
        elif self.max_time:
            super().check()


@dataclass
class _Failure:
    """Raised in the order of the jobs, so that the message does not depend on which ends first."""

    error: Exception


def _do(work: Callable[..., Result], arguments: Sequence[Any], leash: _Leash) -> Result | _Failure:
    try:
        with _Job(leash) as run:
            return work(*arguments, run)
    except (TiewiseError, OutOfTime) as error:
        return _Failure(error)


def spread(
    work: Callable[..., Result], jobs: Sequence[Sequence[Any]], run: Run, stage: str
) -> Iterator[Result]:
    """`work(*arguments, run)` for each job, in order. Its arguments, which hold its seed, must pickle."""
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    leash = _Leash(run.max_time, run)
    backend, configured = get_active_backend()
    n_jobs = run.n_jobs if run.n_jobs != -1 else configured or -1
    # Some back ends, such as `multiprocessing`, hand over no result until they have them all.
    streams = backend.supports_return_generator
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator" if streams else "list")
    results = parallel(delayed(_do)(work, arguments, leash) for arguments in jobs)
    try:
        for done, result in enumerate(results, 1):
            if isinstance(result, _Failure):
                raise result.error
            run.report(done / len(jobs), stage)
            yield result
    finally:
        leash.pulled = True
        if streams:
            # Closing the generator would warn of the abandoned jobs. An exception ends them in silence.
            with suppress(OutOfTime):
                results.throw(OutOfTime())
