import pytest
from redisvl.extensions.cache.llm import SemanticCache
from redisvl.extensions.message_history import SemanticMessageHistory
from redisvl.extensions.router import Route, SemanticRouter
from redisvl.query.filter import Tag
from redisvl.utils.vectorize import CustomVectorizer

from support.wait import wait_until


@pytest.fixture
def options(url, embeddings):
    return {"redis_url": url, "vectorizer": CustomVectorizer(embeddings.embed_query)}


def responses(cache, prompt, **options):
    return [hit["response"] for hit in cache.check(prompt, **options)]


def test_the_semantic_cache_answers_a_similar_prompt(options):
    cache = SemanticCache("answers", **options)
    key = cache.store("What is a kite?", "A raptor.", metadata={"model": "small"})
    cache.store("Will it rain?", "Yes.")

    [hit] = cache.check("Tell me about that bird")
    assert (hit["response"], hit["metadata"], hit["key"]) == ("A raptor.", {"model": "small"}, key)
    assert responses(cache, "How do I bake?") == []
    assert responses(SemanticCache("answers", **options), "And the weather?") == ["Yes."]

    cache.update(key, response="A bird of prey.")
    assert responses(cache, "A hawk?") == ["A bird of prey."]
    cache.drop(keys=[key])
    assert responses(cache, "A hawk?") == []
    cache.clear()
    assert responses(cache, "And the weather?") == []


def test_the_semantic_cache_keeps_users_apart(options):
    cache = SemanticCache("answers", filterable_fields=[{"name": "user", "type": "tag"}], **options)
    for user in ("ann@example.com", "bo-2"):
        cache.store("What is a kite?", f"For {user}", filters={"user": user})
    assert responses(cache, "A bird?", filter_expression=Tag("user") == "ann@example.com") == ["For ann@example.com"]
    assert responses(cache, "A bird?", filter_expression=Tag("user") == "bo") == []


def test_the_semantic_cache_forgets_what_has_expired(options, client):
    cache = SemanticCache("answers", ttl=1000, **options)
    key = cache.store("What is a kite?", "A raptor.")
    assert 0 < client.run("TTL", key) <= 1000
    client.run("PEXPIRE", key, 1)
    wait_until(lambda: client.run("DBSIZE") == 0)
    assert responses(cache, "A bird?") == []


def test_message_history_finds_recent_and_relevant_messages(options):
    history = SemanticMessageHistory("chat", **options)
    for text in ("I saw a kite", "Then came the rain", "We had soup"):
        history.add_message({"role": "user", "content": text})
    assert history.get_recent(top_k=2, as_text=True) == ["Then came the rain", "We had soup"]
    assert history.get_relevant("Which bird?", as_text=True) == ["I saw a kite"]


def test_the_router_picks_the_nearest_route(options):
    routes = [Route(name="birds", references=["kite", "hawk"]), Route(name="weather", references=["rain", "wind"])]
    router = SemanticRouter(name="topics", routes=routes, **options)
    assert router("a storm is coming").name == "weather"
    assert router("bread").name is None
    assert [match.name for match in router.route_many("bird bird wind wind wind", max_k=2)] == ["weather", "birds"]
