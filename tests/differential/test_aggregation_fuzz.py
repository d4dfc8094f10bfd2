"""Sends random aggregations and hybrid queries to redkite and to the reference. AGGREGATION_SEEDS makes it longer."""

import os
import random
import re

import pytest

from differential.aggregation_grammar import Grammar
from differential.search_results import free_fields
from support.resp import Error, Map, as_dict, show

SEEDS = int(os.environ.get("AGGREGATION_SEEDS", "10"))
QUERIES_PER_SEED = 200


def settled(reply, name=None):
    """Without the sign of a NaN, the order of a TOLIST, the time taken and the last digits of a fraction."""
    if name == "execution_time":
        return None
    if isinstance(reply, list):
        items = [settled(item, before) for before, item in zip([None, *reply], reply, strict=False)]
        is_list = isinstance(name, bytes) and name.startswith(b"list")
        return sorted(items, key=show) if is_list else Map(items) if isinstance(reply, Map) else items
    if isinstance(reply, bytes) and re.fullmatch(rb"-?\d+\.\d{7,}", reply):
        return b"%.6g" % float(reply)
    return b"nan" if reply == b"-nan" else reply


def answer(client, words):
    reply = settled(client.run(*words))
    if words[0] != "FT.HYBRID" or isinstance(reply, Error):
        return show(reply)
    # The reference may give some rows and a warning in place of an error.
    for warning in as_dict(reply)["warnings"]:
        return show(Error(warning.removesuffix(" (POST PROCESSING)")))
    return show(free_fields([b"FT.HYBRID"])(reply))


@pytest.mark.parametrize("form", [Grammar.aggregation, Grammar.hybrid])
def test_random_queries(start_server, start_reference, form):
    servers = [start_server(), start_reference()]
    pairs = [[server.client(protocol) for server in servers] for protocol in (2, 3)]
    differences = []
    for seed in range(SEEDS):
        grammar = Grammar(random.Random(seed))
        setup = grammar.setup()
        for client in pairs[0]:
            replies = client.pipeline([["FLUSHALL"], *setup])
            assert not [reply for reply in replies if isinstance(reply, Error)]
        for _ in range(QUERIES_PER_SEED):
            words = form(grammar)
            ours, theirs = (answer(client, words) for client in grammar.chance.choice(pairs))
            if ours != theirs:
                differences.append(f"seed {seed}: {words}\n  redkite:   {ours}\n  reference: {theirs}")
    if differences:
        pytest.fail("\n".join([f"{len(differences)} differences", *sorted(differences, key=len)[:12]]), pytrace=False)
