import pytest
from celery import Celery, chord


def test_worker_runs_tasks_chords_retries_and_broadcasts(server, client, start_worker):
    url = f"redis://127.0.0.1:{server.port}/0"
    start_worker(
        "celery", "--app=celery_tasks", "worker", "--pool=solo", CELERY_BROKER_URL=url, CELERY_RESULT_BACKEND=url
    )

    with Celery(broker=url, backend=url) as app:
        assert app.send_task("square", [7]).get(timeout=30) == 49

        squares = [app.signature("square", [number]) for number in range(20)]
        assert chord(squares, app=app)(app.signature("total")).get(timeout=30) == 2470

        assert app.send_task("flaky").get(timeout=30) == 2
        with pytest.raises(TypeError):
            app.send_task("square", ["text"]).get(timeout=30)

        [answer] = app.control.ping(timeout=10, limit=1)
        assert list(answer.values()) == [{"ok": "pong"}]
        assert b" resp=3 " in client.run("CLIENT", "LIST")
