"""Random documents, expressions, aggregations and hybrid queries.

They stay clear of what docs/compatibility.md lists as different, and of results whose order Redis leaves open.
"""

import json
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass, field

Words = list[str | bytes]

WORDS = ["red", "kite", "Hill", "wind", "owl", "12", "7.5"]
TAGS = ["a", "B", "a,b", "c, a", "10", "9"]
NUMBERS = ["0", "1", "2", "3", "-1", "-4", "2.5", "0.125", "7", "100", "1e3", "-0.75"]
TEXTS = ['""', '"a"', "'kite'", '"Red kite"', '"3"', '"1e1"', '"a,b, c"', '"2.35,48.85"', r'"it\"s"']
SCHEMA = {
    "id": "NUMERIC",
    "n": "NUMERIC",
    "sn": "NUMERIC SORTABLE",
    "when": "NUMERIC",
    "t": "TEXT",
    "st": "TEXT SORTABLE",
    "c": "TAG",
    "sc": "TAG SORTABLE",
    "rare": "NUMERIC",
    "v": "VECTOR FLAT 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2",
}
KINDS = {"id": "number", "n": "number", "sn": "number", "t": "text", "st": "text", "c": "text", "sc": "text"}
QUERIES = ["*", "*", "*", "kite", "@n:[0 5]", "@c:{a}", "-@sc:{b}", "red|owl", "nothing"]


def vector(numbers: list[float]) -> bytes:
    return struct.pack("<2f", *numbers)


@dataclass
class Grammar:
    chance: random.Random
    # The properties that expressions may read, each with its kind: number, text or any.
    properties: dict[str, str] = field(default_factory=dict)

    def maybe(self, probability: float = 0.5) -> bool:
        return self.chance.random() < probability

    def setup(self) -> list[Words]:
        """Two indexes of the same documents: `hashes` and `documents`."""
        plain = " ".join(f"{name} {kind}" for name, kind in SCHEMA.items())
        paths = " ".join(f"$.{name} AS {name} {kind}" for name, kind in SCHEMA.items())
        commands: list[Words] = [
            [*f"FT.CREATE hashes PREFIX 1 h: SCHEMA {plain}".split()],
            [*f"FT.CREATE documents ON JSON PREFIX 1 j: SCHEMA {paths}".split()],
        ]
        pick = self.chance.choice
        for number in range(pick([1, 8, 30, 120])):
            parts = {
                "id": number,
                "n": float(pick(NUMBERS)),
                "sn": self.chance.randrange(5),
                "when": self.chance.randrange(4_000_000_000),
                "t": " ".join(self.chance.choices(WORDS, k=pick([1, 2, 5]))),
                "st": pick(WORDS),
                "c": pick(TAGS),
                "sc": pick(TAGS),
                **({"rare": self.chance.randrange(3)} if self.maybe() else {}),
            }
            place = [number / 4, 0.0]
            fields = [str(each) for pair in parts.items() for each in pair]
            commands.append(["HSET", f"h:{number}", *fields, "v", vector(place)])
            commands.append(["JSON.SET", f"j:{number}", "$", json.dumps(parts | {"v": place})])
        return commands

    def leaf(self, kind: str, constants: list[str]) -> str:
        names = [f"@{name}" for name, its_kind in self.properties.items() if kind in (its_kind, "any")]
        return self.chance.choice(names if names and self.maybe(0.6) else constants)

    def expression(self, kind: str, depth: int) -> str:
        if self.maybe(0.02):
            kind = "any"
        if depth == 0 or self.maybe(0.15):
            return self.leaf(kind, {"number": NUMBERS, "text": TEXTS}.get(kind, ["NULL", *NUMBERS, *TEXTS]))
        pick = self.chance.choice

        def of(wanted: str) -> str:
            return self.expression(wanted, depth - 1)

        def time() -> str:
            return "@when" if "when" in self.properties else str(self.chance.randrange(-9, 4_000_000_000))

        def chain(operators: str) -> str:
            return of("number") + "".join(f" {pick(operators.split())} {of('number')}" for _ in range(pick([1, 2, 3])))

        # A NaN's text has a sign in Redis, so no computed number becomes a text.
        forms: dict[str, list[Callable[[], str]]] = {
            "number": [
                lambda: f"({chain('+ - * / % ^')})",
                lambda: f"({chain('&& || + *')})",
                lambda: f"({of('any')} {pick(['==', '!='])} {of('any')})",
                lambda: f"({of(both := pick(['number', 'text']))} {pick(['<', '<=', '>', '>='])} {of(both)})",
                lambda: f"(!{of('any')})",
                lambda: f"{pick(['abs', 'ceil', 'floor', 'sqrt', 'exp', 'log', 'log2', 'to_number'])}({of('number')})",
                lambda: f"{pick(['startswith', 'contains'])}({of('text')}, {of('text')})",
                lambda: f"strlen({of('text')})",
                lambda: f"exists({self.leaf('any', NUMBERS)})",
                lambda: f"{pick(['minute', 'hour', 'day', 'month', 'year', 'monthofyear'])}({time()})",
                lambda: f"dayof{pick(['week', 'month', 'year'])}({time()})",
                lambda: f'parsetime(timefmt({time()}), "%Y-%m-%dT%H:%M")',
                lambda: f'geodistance("2.35,48.85", {self.leaf("", NUMBERS)}, {pick(NUMBERS)})',
            ],
            "text": [
                lambda: f"{pick(['upper', 'lower'])}({of('text')})",
                lambda: f"substr({of('text')}, {self.chance.randrange(-6, 6)}, {self.chance.randrange(-6, 6)})",
                lambda: f'format("%s%%%s", {of("text")}, {pick(["NULL", *NUMBERS])})',
                lambda: f"to_str({pick(NUMBERS)})",
                lambda: f'timefmt({time()}, "%j %a %H")',
            ],
        }
        forms["any"] = [*forms["number"], *forms["text"], lambda: f"split({of('text')})"]
        return f"case({of('any')}, {of(kind)}, {of(kind)})" if self.maybe(0.1) else pick(forms[kind])()

    def load(self) -> Words:
        names = self.chance.sample([*KINDS, "when", "rare"], self.chance.randrange(1, 7))
        self.properties |= {name: KINDS.get(name, "other") for name in names}
        return ["LOAD", str(len(names)), *(f"@{name}" for name in names)]

    def apply(self) -> Words:
        kind, name = self.chance.choice(["number", "text", "any"]), self.chance.choice("xyz")
        words: Words = ["APPLY", self.expression(kind, self.chance.randrange(4)), "AS", name]
        self.properties[name] = "other" if kind == "any" else kind
        return words

    def filter(self) -> Words:
        return ["FILTER", self.expression("number", self.chance.randrange(1, 3))]

    def limit(self) -> Words:
        return ["LIMIT", self.chance.choice("0013"), self.chance.choice(["1", "3", "50"])]

    def sort(self, names: list[str]) -> Words:
        keys = [word for name in names for word in (f"@{name}", self.chance.choice(["ASC", "DESC"]))]
        return ["SORTBY", str(len(keys)), *keys]

    def group(self, names: list[str]) -> Words:
        """Its groups are sorted by all their keys, which settles their order."""
        pick = self.chance.choice
        keys = self.chance.sample(names, self.chance.randrange(3))
        words: Words = ["GROUPBY", str(len(keys)), *(f"@{key}" for key in keys)]
        self.properties = {key: KINDS.get(key, "other") for key in keys}
        for number in range(self.chance.randrange(4)):
            name, other = f"@{pick(names)}", f"@{pick([*KINDS])}"
            function, *arguments = pick(
                [
                    ["COUNT"],
                    [pick(["SUM", "AVG", "MIN", "MAX", "STDDEV", "COUNT_DISTINCT"]), name],
                    ["QUANTILE", name, pick(["0", "0.3", "0.5", "1"])],
                    ["FIRST_VALUE", name],
                    ["FIRST_VALUE", name, "BY", other, pick(["ASC", "DESC"])],
                    ["TOLIST", name],
                ]
            )
            alias = f"list{number}" if function == "TOLIST" else f"r{number}"
            words += ["REDUCE", function, str(len(arguments)), *arguments, "AS", alias]
            if function not in ("TOLIST", "FIRST_VALUE"):
                self.properties[alias] = "number"
        return words + (self.sort(keys) if keys else [])

    def row_steps(self) -> Words:
        steps = self.chance.choices([self.apply, self.apply, self.filter], k=self.chance.randrange(3))
        return [word for step in steps for word in step()]

    def aggregation(self) -> Words:
        self.properties = {"sn": "number", "st": "text", "sc": "text"}
        index = self.chance.choice(["hashes", "documents"])
        # From dialect 3 on, Redis takes what a JSON path finds for false, and for no text.
        dialect = self.chance.choice("123" if index == "hashes" else "12")
        words: Words = ["FT.AGGREGATE", index, self.chance.choice(QUERIES), "DIALECT", dialect]
        words += (self.load() if self.maybe(0.8) else []) + self.row_steps()
        if self.maybe(0.4):
            words += self.sort(self.chance.sample([*KINDS, "rare"], self.chance.randrange(1, 3)))
        if self.maybe(0.3):
            words += self.limit() + self.row_steps()
        if self.maybe(0.4):
            words += self.group([*KINDS, "rare"]) + (self.limit() if self.maybe() else []) + self.row_steps()
        if self.maybe(0.1) and not ("LIMIT" in words and "FILTER" in words[words.index("LIMIT") :]):
            words.insert(3, "WITHCOUNT")
        return words

    def hybrid(self) -> Words:
        pick = self.chance.choice
        words: Words = ["FT.HYBRID", pick(["hashes", "documents"]), "SEARCH", pick(QUERIES)]
        words += [*pick([[], ["SCORER", "TFIDF"], ["YIELD_SCORE_AS", "text"]]), "VSIM", "@v", "$place"]
        words += pick([[], ["KNN", "2", "K", pick(["1", "5", "40"])], ["RANGE", "2", "RADIUS", pick(["0.5", "30"])]])
        words += ["FILTER", pick(QUERIES)] if "RANGE" not in words and self.maybe(0.3) else []
        words += pick([[], ["YIELD_SCORE_AS", "near"]])
        window = ["WINDOW", pick(["1", "7", "100"])]
        rrf = ["COMBINE", "RRF", "4", "CONSTANT", pick(["1", "60"]), *window]
        words += pick([[], rrf, ["COMBINE", "LINEAR", "6", "ALPHA", "0.25", "BETA", "2", *window]])
        self.properties = {"__score": "number", "__key": "text"}
        if self.maybe():
            self.properties = {}
            words += self.load()
            loaded = [name for name in self.properties if name in ("id", "n", "t", "c")]
            words += self.sort([pick(loaded)]) if loaded and self.maybe() else []
        words += (self.limit() if self.maybe() else []) + (self.apply() if self.maybe(0.3) else [])
        return [*words, "PARAMS", "2", "place", vector([self.chance.randrange(40) / 4 + 1 / 16, 0.5])]
