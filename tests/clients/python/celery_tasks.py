"""The application that the Celery worker runs. CELERY_BROKER_URL and CELERY_RESULT_BACKEND configure it."""

from celery import Celery

app = Celery()


@app.task(name="square")
def square(number):
    return number * number


@app.task(name="total")
def total(numbers):
    return sum(numbers)


@app.task(name="flaky", bind=True)
def flaky(task):
    if task.request.retries < 2:
        raise task.retry(countdown=0)
    return task.request.retries
