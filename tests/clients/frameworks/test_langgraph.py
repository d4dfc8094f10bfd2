import asyncio
import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.checkpoint.redis import RedisSaver
from langgraph.checkpoint.redis.aio import AsyncRedisSaver
from langgraph.checkpoint.redis.shallow import ShallowRedisSaver
from langgraph.graph import START, StateGraph
from langgraph.store.redis import RedisStore
from langgraph.types import Command, interrupt

THREAD = {"configurable": {"thread_id": "user-1:chat"}}
OTHER_THREAD = {"configurable": {"thread_id": "user-2:chat"}}


class State(TypedDict):
    log: Annotated[list[str], operator.add]


def graph(saver):
    """Drafts, waits for a person's verdict, and notes it."""
    builder = StateGraph(State)
    builder.add_sequence(
        [("draft", lambda _: {"log": ["drafted"]}), ("review", lambda _: {"log": [interrupt("Is it good?")]})]
    )
    return builder.add_edge(START, "draft").compile(checkpointer=saver)


@pytest.fixture
def saver(url):
    with RedisSaver.from_conn_string(url) as saver:
        saver.setup()
        yield saver


@pytest.mark.parametrize("saver_class", [RedisSaver, ShallowRedisSaver])
def test_an_interrupted_run_resumes_after_a_restart(server, url, saver_class):
    with saver_class.from_conn_string(url) as saver:
        saver.setup()
        assert graph(saver).invoke({"log": ["红鸢"]}, THREAD)["__interrupt__"][0].value == "Is it good?"
    assert server.client().run("SAVE") == "OK"
    server.restart()
    with saver_class.from_conn_string(url) as saver:
        saver.setup()
        assert graph(saver).get_state(THREAD).next == ("review",)
        assert graph(saver).invoke(Command(resume="good"), THREAD) == {"log": ["红鸢", "drafted", "good"]}


def test_history_is_listed_filtered_and_forked(saver):
    app = graph(saver)
    app.invoke({"log": []}, THREAD)
    app.invoke(Command(resume="good"), THREAD)
    history = list(app.get_state_history(THREAD))
    assert [state.metadata["step"] for state in history] == [2, 1, 0, -1]
    assert [each.metadata["step"] for each in saver.list(THREAD, filter={"source": "input"})] == [-1]
    assert [each.metadata["step"] for each in saver.list(THREAD, limit=2)] == [2, 1]

    fork = app.update_state(history[1].config, {"log": ["edited"]})
    assert app.get_state(fork).values == {"log": ["drafted", "edited"]}


def test_deleting_a_thread_leaves_the_others(saver):
    for thread in (THREAD, OTHER_THREAD):
        graph(saver).invoke({"log": []}, thread)
    saver.delete_thread("user-1:chat")
    assert saver.get_tuple(THREAD) is None
    assert graph(saver).get_state(OTHER_THREAD).values == {"log": ["drafted"]}


def test_asyncio_with_a_time_to_live(url, client):
    async def run():
        async with AsyncRedisSaver.from_conn_string(url, ttl={"default_ttl": 10}) as saver:
            await graph(saver).ainvoke({"log": []}, THREAD)
            return await graph(saver).ainvoke(Command(resume="good"), THREAD)

    assert asyncio.run(run()) == {"log": ["drafted", "good"]}
    assert {0 < client.run("TTL", key) <= 600 for key in client.run("KEYS", "checkpoint:*")} == {True}


def test_the_store_finds_memories_by_key_filter_and_meaning(url, embeddings):
    with RedisStore.from_conn_string(url, index={"dims": 4, "embed": embeddings, "fields": ["text"]}) as store:
        store.setup()
        ann, bo = ("memories", "ann"), ("memories", "bo")
        store.put(ann, "pet", {"text": "Keeps a hawk", "rank": 1})
        store.put(ann, "meal", {"text": "Likes soup", "rank": 2})
        store.put(bo, "meal", {"text": "Likes bread", "rank": 2})

        assert store.get(ann, "meal").value == {"text": "Likes soup", "rank": 2}
        assert [item.key for item in store.search(ann, query="food")] == ["meal", "pet"]
        assert [item.key for item in store.search(ann, filter={"rank": 1})] == ["pet"]
        assert store.list_namespaces(prefix=("memories",)) == [ann, bo]

        store.put(ann, "meal", {"text": "Likes to bake", "rank": 3})
        assert store.get(ann, "meal").value["rank"] == 3
        store.delete(ann, "meal")
        assert [item.key for item in store.search(ann, query="food")] == ["pet"]
