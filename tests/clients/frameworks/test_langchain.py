import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import Generation
from langchain_redis import RedisCache, RedisChatMessageHistory, RedisSemanticCache, RedisVectorStore
from redisvl.query.filter import Num, Tag

TEXTS = ["A kite soars", "A hawk in the wind", "Rain and storm", "Bread and soup"]
METADATA = [{"source": "field-guide" if page < 2 else "almanac", "page": page} for page in range(4)]


@pytest.fixture(params=["hash", "json"])
def store(request, url, embeddings):
    fields = [{"name": "source", "type": "tag"}, {"name": "page", "type": "numeric"}]
    store = RedisVectorStore(
        embeddings, redis_url=url, index_name="field-notes", storage_type=request.param, metadata_schema=fields
    )
    store.add_texts(TEXTS, METADATA, keys=list("abcd"))
    return store


def texts(documents):
    return [document.page_content for document in documents]


def test_similar_texts_come_with_metadata_and_distances(store):
    (first, distance), (second, _) = store.similarity_search_with_score("bird bird", k=2)
    assert texts([first, second]) == TEXTS[:2]
    assert first.metadata["source"] == "field-guide"
    assert distance == pytest.approx(0, abs=1e-5)


def test_a_search_takes_a_filter(store):
    wanted = (Tag("source") == "field-guide") & (Num("page") > 0)
    assert texts(store.similarity_search("food", filter=wanted)) == ["A hawk in the wind"]


def test_a_retriever_can_favour_variety(store):
    retriever = store.as_retriever(search_type="mmr", search_kwargs={"k": 2, "fetch_k": 3, "lambda_mult": 0.1})
    assert texts(retriever.invoke("bird bird bird wind")) == ["A kite soars", "Rain and storm"]


def test_texts_are_fetched_and_deleted_by_id(store):
    assert texts(store.get_by_ids(["c", "absent", "a"])) == [TEXTS[2], TEXTS[0]]
    assert store.delete(["a"])
    assert texts(store.similarity_search("bird", k=1)) == ["A hawk in the wind"]


def test_a_store_opens_an_existing_index(store, url, embeddings):
    again = RedisVectorStore.from_existing_index("field-notes", embeddings, redis_url=url)
    assert texts(again.similarity_search("food", k=1)) == ["Bread and soup"]


def test_chat_histories_keep_their_order_and_stay_apart(url):
    # In RESP3 the library cannot read FT.INFO of an index that exists, whichever server answers.
    url += "?protocol=2"
    first, second = (RedisChatMessageHistory(name, redis_url=url) for name in ("user-1", "user-2"))
    messages = [HumanMessage('Say "红鸢"'), AIMessage("红鸢"), HumanMessage("Where do kites nest?")]
    first.add_messages(messages)
    second.add_user_message("Hello")
    assert first.messages == messages
    assert [found["content"] for found in first.search_messages("kites")] == ["Where do kites nest?"]
    first.clear()
    assert (len(first), len(second)) == (0, 1)


def test_the_exact_cache(url):
    cache = RedisCache(redis_url=url, ttl=100)
    cache.update("What is a kite?", "model", [Generation(text="A raptor.")])
    assert cache.lookup("What is a kite?", "model") == [Generation(text="A raptor.")]
    assert cache.lookup("Which bird?", "model") is None


def test_the_semantic_cache(url, embeddings):
    cache = RedisSemanticCache(embeddings, redis_url=url)
    cache.update("What is a kite?", "model", [Generation(text="A raptor.")])
    assert cache.lookup("Which bird?", "model") == [Generation(text="A raptor.")]
    assert cache.lookup("Will it rain?", "model") is None
