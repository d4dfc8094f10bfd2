"""Search and its vector index, beside a Redis that has the search module."""
