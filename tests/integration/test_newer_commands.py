"""Redis 8.10's writes: what it may log replays here, and what we log for them loads in Redis 8.8."""

from differential.observer import Observer, content_differences
from support import resp

WRITES = """
    RPUSH a 1 2 3 4 5 6 7; EXPIREAT a 4000000000; LMOVEM a b LEFT LEFT; LMOVEM a b LEFT LEFT COUNT 2 OBO
    BLMOVEM a b RIGHT RIGHT 0 EXACTLY 2 BULK; LMOVEM a a LEFT LEFT COUNT 9 OBO
    HIMPORT PREPARE user name age; HSET h old 1; HIMPORT SET h user ann 30; HIMPORT SET i user bob 31
    XADD s 1 n 1; XADD s 2 n 2; XGROUP CREATE s g 0; XREADGROUP GROUP g c MAXCOUNT 1 MAXSIZE 99 NOACK STREAMS s >
"""
COMMANDS = [line.split() for line in WRITES.strip().replace("\n", ";").split(";")]


def content(server):
    return Observer(server, events=False).content()


def test_they_replay_as_typed_and_our_log_of_them_loads_in_redis(start_server, start_redis, tmp_path):
    (tmp_path / "appendonly.aof").write_bytes(b"".join(resp.encode(*words) for words in COMMANDS))
    replayed = start_server("--appendonly", "yes", dir=tmp_path)
    assert replayed.client().run("LRANGE", "b", 0, -1) == [b"3", b"2", b"1", b"6", b"7"]

    server = start_server("--appendonly", "yes")
    server.client().pipeline(COMMANDS)
    server.kill()
    redis = start_redis("--appendonly", "yes", dir=server.dir)
    assert content_differences(content(replayed), content(redis)) == []
