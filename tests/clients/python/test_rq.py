from rq import Queue, Retry

from support.wait import wait_until


def test_workers_run_jobs_dependants_and_retries(db, url, start_worker):
    queue = Queue(connection=db)
    squares = [queue.enqueue("operator.mul", number, number) for number in range(10)]
    dependant = queue.enqueue("operator.add", 1, 2, depends_on=squares)
    failing = queue.enqueue("operator.truediv", 1, 0, retry=Retry(max=1))
    assert dependant.get_status() == "deferred"

    for _ in range(2):
        start_worker("rq.cli", "worker", "--url", url)
    wait_until(lambda: queue.finished_job_registry.count == len(squares) + 1, what="the good jobs")
    wait_until(lambda: queue.failed_job_registry.count, what="the last retry")

    assert [job.return_value() for job in squares] == [number * number for number in range(10)]
    assert dependant.return_value() == 3
    assert queue.failed_job_registry.get_job_ids() == [failing.id]
    assert "ZeroDivisionError" in failing.latest_result().exc_string
    failing.refresh()
    assert failing.retries_left == 0
    assert queue.is_empty()
