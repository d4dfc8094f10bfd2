"""A subscriber that stops reading is cut off at its limit, and nobody waits for it."""

from support.wait import wait_until

MESSAGE = b"x" * 32_768


def subscribe(server):
    subscriber = server.client()
    assert subscriber.run("SUBSCRIBE", "news") == [b"subscribe", b"news", 1]
    return subscriber


def unsent_bytes(client):
    return max(int(word[5:]) for word in client.run("CLIENT", "LIST").split() if word.startswith(b"omem="))


def test_it_is_cut_off_at_the_hard_limit_while_others_get_every_message(start_server):
    limit = 4 << 20
    server = start_server("--client-output-buffer-limit", f"pubsub {limit} 0 0")
    publisher, reading = server.client(), subscribe(server)
    subscribe(server)
    backlogs, deliveries = [], []
    for number in range(1000):
        message = b"%d" % number + MESSAGE
        deliveries.append(publisher.run("PUBLISH", "news", message))
        assert reading.read() == [b"message", b"news", message]
        backlogs.append(unsent_bytes(publisher))

    assert (deliveries[0], deliveries[-1]) == (2, 1)
    assert limit - 2 * len(MESSAGE) < max(backlogs) < limit
    assert publisher.info("stats")["client_output_buffer_limit_disconnections"] == "1"


def test_it_is_cut_off_after_staying_over_the_soft_limit_though_nothing_more_is_published(start_server):
    server = start_server("--client-output-buffer-limit", "pubsub 0 1mb 1")
    publisher = server.client()
    subscribe(server)
    assert publisher.pipeline([("PUBLISH", "news", MESSAGE)] * 1000)[0] == 1
    wait_until(lambda: publisher.run("PUBSUB", "NUMSUB", "news") == [b"news", 0], what="the subscriber to be cut off")
