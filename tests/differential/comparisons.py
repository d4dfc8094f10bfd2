"""Turns the directives of a script's line into a way to compare its replies."""

from functools import reduce

from differential.normalise import OVERRIDES, Normaliser, hiding, in_fields, normaliser_for, unordered
from differential.script import Line
from differential.search_results import free_fields, free_ties, without_total

# About what a few steps of arithmetic on 32-bit floats can lose.
DEFAULT_TOLERANCE = 1e-5


def tolerance_of(line: Line) -> float:
    words = line.comparisons.get("approx", ["0"])
    return float(words[0]) if words else DEFAULT_TOLERANCE


def normaliser_of(line: Line) -> Normaliser | None:
    """None if the line asks for nothing but its command's default."""
    if not line.comparisons:
        return None
    names = {directive: [word.encode() for word in words] for directive, words in line.comparisons.items()}
    # In the order in which they apply: results are sorted only once each has its final form.
    refinements = {
        "hiding": hiding(*names.get("hiding", [])),
        "sorted": in_fields(names.get("sorted", []), unordered),
        "fields": free_fields(line.args),
        "ties": free_ties(line.args, names.get("ties", [])),
        "nototal": without_total,
    }
    unknown = names.keys() - {"approx", *OVERRIDES, *refinements}
    assert not unknown, f"line {line.number}: unknown @{unknown.pop()}"
    first = next((OVERRIDES[name] for name in names if name in OVERRIDES), normaliser_for(line.args or [b""]))
    steps = [first, *(step for name, step in refinements.items() if name in names)]
    return lambda reply: reduce(lambda value, step: step(value), steps, reply)
