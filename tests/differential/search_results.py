"""Normalisers for the results of FT.SEARCH, FT.AGGREGATE, FT.CURSOR READ and FT.HYBRID, in both protocols."""

from collections.abc import Callable, Sequence
from itertools import chain, groupby, pairwise

from differential.normalise import NUMBER, Normaliser, as_bytes, hiding, in_fields, kind, unordered_pairs
from support.resp import Double, Map, Reply, show

# A result is a map in RESP3. In RESP2 it is a list of fields and values, which FT.SEARCH puts after the key and score.
Results = list[Reply]


def is_search(args: Sequence[bytes]) -> bool:
    return args[0].upper() == b"FT.SEARCH"


def items_in_a_result(args: Sequence[bytes]) -> int:
    """How many items each result takes in the flat RESP2 reply of FT.SEARCH."""
    options = [word.upper() for word in args[3:]]
    has_fields = b"NOCONTENT" not in options and (b"RETURN", b"0") not in pairwise(options)
    return 1 + has_fields + sum(option in options for option in (b"WITHSCORES", b"WITHPAYLOADS", b"WITHSORTKEYS"))


def in_page(change: Normaliser) -> Normaliser:
    """Reaches past the cursor, if the reply has one."""

    def apply(reply: Reply) -> Reply:
        if not isinstance(reply, list) or not reply:
            return reply
        return [change(reply[0]), *reply[1:]] if isinstance(reply[0], list) else change(reply)

    return apply


def in_results(args: Sequence[bytes], change: Callable[[Results], Results]) -> Normaliser:
    def apply(page: Reply) -> Reply:
        if type(page[0]) is not int:
            return in_fields([b"results"], change)(page)
        if not is_search(args):
            return [page[0], *change(page[1:])]
        width = items_in_a_result(args)
        return [page[0], *chain(*change([page[at : at + width] for at in range(1, len(page), width)]))]

    return in_page(apply)


def value_of(name: bytes, fields: Reply) -> Reply:
    for before, value in zip(fields[::2], fields[1::2], strict=False):
        if as_bytes(before) == name:
            return value
    nested = (value_of(name, item) for item in fields if isinstance(item, list))
    return next((value for value in nested if value is not None), None)


def rounded(value: Reply) -> str:
    """Scores that tie may still differ in their last bits."""
    is_fraction = isinstance(value, bytes) and NUMBER.fullmatch(value) and b"." in value
    return f"{float(value):.5g}" if is_fraction or isinstance(value, Double) else show(value)


def free_ties(args: Sequence[bytes], names: Sequence[bytes]) -> Normaliser:
    """Sorts each run of results that agree in the named fields. With no names, they must agree in their scores."""
    has_scores = is_search(args) and b"WITHSCORES" in map(bytes.upper, args[3:])

    def rank(result: Reply) -> list[str]:
        if names or not has_scores:
            return [rounded(value_of(name, result)) for name in names]
        score = value_of(b"score", result) if isinstance(result, Map) else result[1]
        return [rounded(score[0] if isinstance(score, list) else score)]

    return in_results(
        args, lambda results: [each for _, run in groupby(results, rank) for each in sorted(run, key=show)]
    )


def free_fields(args: Sequence[bytes]) -> Normaliser:
    def sort_pairs(fields: Reply) -> Reply:
        return type(fields)(chain(*unordered_pairs(fields))) if isinstance(fields, list) else fields

    def sort_fields(result: Reply) -> Reply:
        if isinstance(result, Map) and value_of(b"extra_attributes", result) is not None:
            return in_fields([b"extra_attributes"], sort_pairs)(result)
        return [*result[:-1], sort_pairs(result[-1])] if is_search(args) else sort_pairs(result)

    return in_results(args, lambda results: [sort_fields(result) for result in results])


@in_page
def without_total(page: Reply) -> Reply:
    return [kind(page[0]), *page[1:]] if type(page[0]) is int else hiding(b"total_results")(page)
