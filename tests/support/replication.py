"""Setting up and watching replication links, between servers of any make."""

from support.client import Client
from support.wait import wait_until

# Redis and Valkey would wait five seconds for more replicas before they start a sync.
PROMPT = ("--save", "", "--repl-diskless-sync-delay", "0")


def status(client: Client, name: str) -> str | None:
    return client.info("replication", "stats").get(name)


def wait_for_status(client: Client, name: str, value: object) -> None:
    wait_until(lambda: status(client, name) == str(value), what=f"{name}:{value}")


def follow(replica: Client, port: int) -> None:
    assert replica.run("REPLICAOF", "127.0.0.1", port) == "OK"
    wait_for_status(replica, "master_link_status", "up")


def catch_up(primary: Client, *replicas: Client) -> None:
    def position(client: Client) -> tuple[str, str, str]:
        info = client.info("replication")
        return info["master_replid"], info["master_repl_offset"], info.get("master_link_status", "up")

    wait_until(lambda: all(position(each) == position(primary) for each in replicas), what="replicas to catch up")


def syncs(primary: Client) -> tuple[int, int]:
    """How many were full, and how many partial."""
    stats = primary.info("stats")
    return int(stats["sync_full"]), int(stats["sync_partial_ok"])
