"""For bench/applications.py: a worker with four processes runs tasks, and their results are collected."""

import os
import subprocess
import sys

import redis
from celery import Celery, group

TASKS = 1000
URL = f"redis://127.0.0.1:{os.environ['SERVER_PORTS']}/0"


def run_tasks(app: Celery, count: int) -> None:
    for _ in range(count // 100):
        results = group([app.signature("square", [n]) for n in range(100)], app=app)().get(timeout=60)
        assert results == [n * n for n in range(100)]


def main() -> None:
    command = [sys.executable, "-m", "celery", "--quiet", "--app=celery_tasks", "worker", "--pool=prefork", "-c4"]
    settings = {"CELERY_BROKER_URL": URL, "CELERY_RESULT_BACKEND": URL, "PYTHONWARNINGS": "ignore"}
    with subprocess.Popen(command, env=os.environ | settings) as worker, redis.Redis.from_url(URL) as db:
        try:
            with Celery(broker=URL, backend=URL) as app:
                run_tasks(app, 100)
                db.rpush("marks", 0)
                run_tasks(app, TASKS)
                db.rpush("marks", TASKS)
        finally:
            worker.terminate()


if __name__ == "__main__":
    main()
