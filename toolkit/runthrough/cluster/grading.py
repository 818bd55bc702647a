"""Grading batches on workers. They only send back rows, so a batch that is graded twice is still written once."""

from collections.abc import Iterator

from runthrough.cluster.doors import worker_door
from runthrough.cluster.job import Job
from runthrough.cluster.workers import Workers
from runthrough.grade.runs import Graded, Order, grade_order


class WorkerGraders:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers

    def __call__(self, orders: list[Order]) -> Iterator[list[Graded]]:
        # Two batches can hold the same question. In turn, the second finds the stored votes: paid once, one answer.
        in_turn = any(order.may_pay for order in orders)
        return self._workers.map(_grade, ((order,) for order in orders), in_turn=in_turn)


def _grade(job: Job, order: Order) -> list[Graded]:
    spec = job.spec
    return grade_order(spec, job.store, order, worker_door(job, spec))
