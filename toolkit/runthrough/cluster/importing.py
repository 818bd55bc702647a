"""Reading trace files on workers."""

from collections.abc import Iterable, Iterator

from runthrough.cluster.job import Job
from runthrough.cluster.workers import Workers
from runthrough.traces.shares import Share, ShareRead, read_share


def read_on(workers: Workers, shares: Iterable[Share]) -> Iterator[ShareRead]:
    return workers.map(_read, ((share,) for share in shares))


def _read(job: Job, share: Share) -> ShareRead:
    return read_share(job.spec.config, share)
