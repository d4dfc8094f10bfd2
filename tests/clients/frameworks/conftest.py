import re

import pytest
from langchain_core.embeddings import Embeddings

TOPICS = [
    {"kite", "kites", "hawk", "bird", "birds", "soars"},
    {"rain", "wind", "storm", "weather"},
    {"bread", "soup", "bake", "food"},
]


class TopicEmbeddings(Embeddings):
    """Stands in for a model: a text's vector counts its words on each topic. The last element keeps it from zero."""

    def embed_query(self, text):
        words = re.findall(r"\w+", text.lower())
        return [*(float(sum(word in topic for word in words)) for topic in TOPICS), 0.1]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


@pytest.fixture
def embeddings():
    return TopicEmbeddings()


@pytest.fixture
def url(server):
    return f"redis://127.0.0.1:{server.port}"
