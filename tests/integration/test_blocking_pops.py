"""Many clients blocked on one list, over real sockets."""

import os
import random
import selectors
import signal

import pytest

from support.wait import wait_until

POPS = [
    ("BLPOP", "jobs", 0),
    ("BRPOP", "other", "jobs", 0),
    ("BLMPOP", 0, 1, "jobs", "LEFT"),
    ("BLMOVE", "jobs", "taken", "LEFT", "RIGHT", 0),
    ("BRPOPLPUSH", "jobs", "taken", 0),
]


def element_in(reply):
    while isinstance(reply, list):
        reply = reply[-1]
    return reply


def wait_for_blocked(client, count):
    wait_until(lambda: client.info("clients")["blocked_clients"] == str(count), what=f"{count} waiters")


def test_waiters_are_served_in_order_and_those_who_left_get_nothing(server, client):
    waiters = [server.client() for _ in range(100)]
    for number, waiter in enumerate(waiters):
        waiter.send(*POPS[number % len(POPS)])
        wait_for_blocked(client, number + 1)
    for number in sorted(random.Random(1).sample(range(100), 30), reverse=True):
        waiters.pop(number).close()
    wait_for_blocked(client, 70)
    jobs = [b"job:%d" % number for number in range(100)]

    client.pipeline(("RPUSH", "jobs", job) for job in jobs)

    assert [element_in(waiter.reply()) for waiter in waiters] == jobs[:70]
    assert client.run("LRANGE", "jobs", 0, -1) == jobs[70:]
    assert client.info("clients")["blocked_clients"] == "0"


def test_a_waiter_that_left_earlier_in_the_same_turn_gets_nothing(server, client):
    waiter, pusher = server.client(), server.client()
    pusher.run("PING")
    waiter.send("BLPOP", "jobs", 0)
    wait_for_blocked(client, 1)

    os.kill(server.pid, signal.SIGSTOP)
    os.waitid(os.P_PID, server.pid, os.WSTOPPED)
    waiter.close()
    pusher.send("RPUSH", "jobs", "a")
    os.kill(server.pid, signal.SIGCONT)

    assert pusher.reply() == 1
    assert client.run("LLEN", "jobs") == 1


@pytest.mark.parametrize("seed", [1, 2])
def test_each_element_is_delivered_once_while_waiters_come_and_go(server, client, seed):
    chance = random.Random(seed)
    pushed, delivered = [], []
    with selectors.DefaultSelector() as waiting:

        def block(waiter):
            waiter.send(*chance.choice(POPS))
            waiting.register(waiter.socket, selectors.EVENT_READ, waiter)

        for _ in range(100):
            block(server.client())
        for _ in range(20):
            wait_for_blocked(client, 100)
            for key in chance.sample(list(waiting.get_map().values()), 5):
                waiting.unregister(key.fileobj)
                key.data.close()
            wait_for_blocked(client, 95)

            jobs = [b"job:%d" % (len(pushed) + number) for number in range(chance.randint(1, 200))]
            pushed += jobs
            client.run("RPUSH", "jobs", *jobs)
            while len(delivered) < len(pushed):
                ready = waiting.select(timeout=20)
                assert ready, "an element was lost"
                for key, _ in ready:
                    delivered.append(element_in(key.data.reply()))
                    waiting.unregister(key.fileobj)
                    block(key.data)
            for _ in range(5):
                block(server.client())

    assert sorted(delivered) == sorted(pushed)
    assert client.run("EXISTS", "jobs") == 0


def test_a_push_raised_by_an_attempt_that_blocks_again_leaves_at_once(start_server):
    server = start_server("--notify-keyspace-events", "Et")
    reader, other = server.client(3), server.client()
    other.pipeline([["XGROUP", "CREATE", "s", group, "$", "MKSTREAM"] for group in ("kept", "spare")])
    reader.send("SUBSCRIBE", "__keyevent@0__:xgroup-createconsumer")
    reader.read()
    reader.send("XREADGROUP", "GROUP", "kept", "me", "BLOCK", 0, "STREAMS", "s", ">")
    assert reader.read()[-1] == b"s"
    other.run("XGROUP", "DELCONSUMER", "s", "kept", "me")
    other.run("XGROUP", "DESTROY", "s", "spare")  # Wakes the reader, which creates its consumer again.
    assert reader.read()[-1] == b"s"
