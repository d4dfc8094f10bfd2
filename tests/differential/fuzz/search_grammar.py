"""Random indexes, documents and queries. They share a few words, so that queries often match."""

import json
import struct
from random import Random

Command = list[str | bytes]

# Each text field has words of its own and shares the rest, which have stems, synonyms and prefixes in common.
SHARED_WORDS = ("run", "running", "runs", "fox", "foxes", "red", "read", "kite", "kites", "école", "x1", "the", "of")
OWN_WORDS = {"t": ("alpha", "beta", "gamma"), "u": ("delta", "omega", "sigma")}
TAGS = ("red", "Red", "green", "dark green", "a-b", "12", "é")
PLACES = ("0,0", "0.1,0.1", "1,1", "-0.5,0.2", "179.9,0", "-179.9,0.1")
NUMBERS = ("0", "1", "2", "3", "-1", "2.5", "100")
SCORERS = ("BM25STD", "BM25STD", "BM25STD.NORM", "BM25STD.TANH", "TFIDF", "TFIDF.DOCNORM", "BM25", "DISMAX", "DOCSCORE")
DOCUMENT_COUNT = 24


class SearchGrammar:
    """`notes` gathers what the latest query has in it for which docs/compatibility.md lists a difference."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._is_json = seed % 3 == 0
        self._algorithm = self._random.choice(("FLAT", "HNSW"))
        self._dialect = 2
        self.notes: set[str] = set()

    def definition(self) -> list[Command]:
        pick = self._random.choice
        fields = {
            "t": f"TEXT WEIGHT {pick((1, 1, 2, 10))} {pick(('', 'SORTABLE'))}",
            "u": f"TEXT {pick(('', '', 'NOSTEM'))} INDEXMISSING",
            "g": f"TAG {pick(('', 'CASESENSITIVE'))} INDEXMISSING {pick(('', 'SORTABLE'))}",
            "n": f"NUMERIC {pick(('', 'SORTABLE'))}",
            "l": "GEO",
            "v": f"VECTOR {self._algorithm} 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC {pick(('L2', 'IP', 'COSINE'))}",
        }
        source, root = ("JSON", "$.") if self._is_json else ("HASH", "")
        schema = " ".join(f"{root}{name} AS {name} {options}" for name, options in fields.items())
        commands: list[Command] = [[*f"FT.CREATE i ON {source} SCORE_FIELD {root}s SCHEMA {schema}".split()]]
        if self._random.random() < 0.3:
            commands.append(["FT.SYNUPDATE", "i", "animals", "SKIPINITIALSCAN", "fox", "kite"])
        return commands

    def write(self, number: int) -> Command:
        pick, chance = self._random.choice, self._random.random
        several = self._is_json and chance() < 0.3
        fields: dict[str, object] = {
            "t": self._text("t"),
            "u": [self._text("u"), self._text("u")] if several else self._text("u"),
            "g": self._random.sample(TAGS, 2) if several else pick(TAGS),
            "n": float(pick(NUMBERS)),
            "l": self._random.sample(PLACES, 2) if several else pick(PLACES),
            "v": [chance() + 0.1, chance() + 0.1],
            "s": pick((1, 0.5, 0.25)),
        }
        fields = {name: value for name, value in fields.items() if name == "t" or chance() < 0.8}
        if self._is_json:
            return ["JSON.SET", f"d{number}", "$", json.dumps(fields)]
        command: Command = ["HSET", f"d{number}"]
        for name, value in fields.items():
            command += [name, struct.pack("<2f", *value) if isinstance(value, list) else str(value)]
        return command

    def change(self) -> Command:
        number = self._random.randrange(DOCUMENT_COUNT)
        other = f"d{self._random.randrange(DOCUMENT_COUNT)}"
        removal: Command = ["JSON.DEL", f"d{number}", "$.u"] if self._is_json else ["HDEL", f"d{number}", "u", "n"]
        # Redis goes on finding a document that RENAME has replaced.
        choices: list[Command] = [self.write(number), removal, ["DEL", other], ["RENAMENX", f"d{number}", other]]
        return self._random.choice(choices)

    def search(self) -> Command:
        pick, chance = self._random.choice, self._random.random
        self.notes = set()
        self._dialect = pick((1, 2, 2, 3))
        query = "*" if chance() < 0.05 else self._expression(2)
        options: Command = ["SCORER", pick(SCORERS)]
        if self._dialect > 1 and chance() < 0.1:
            query = f"({query})=>[KNN {pick((1, 3, 30))} @v $vector AS distance]"
            options += ["SORTBY", "distance", "RETURN", "1", "distance"]
        elif chance() < 0.3:
            # Redis sorts a JSON document with several tags apart from the others.
            options += [
                "SORTBY",
                pick("tn" if self._is_json else "tng"),
                pick(("ASC", "DESC")),
                "WITHSORTKEYS",
                "RETURN",
                "2",
                "n",
                "u",
            ]
        else:
            options += ["NOCONTENT"]
        for option in (["VERBATIM"], ["INFIELDS", "1", "t"], ["FILTER", "n", "(0", "3"], ["LANGUAGE", "french"]):
            options += option if chance() < 0.05 else []
        if options[1] in ("TFIDF", "TFIDF.DOCNORM", "BM25") and ("@" in query or {"INFIELDS", "FILTER"} & {*options}):
            self.notes.add("distance")
        vector = struct.pack("<2f", chance() + 0.1, chance() + 0.1)
        parameters: Command = ["PARAMS", "6", "vector", vector, "word", "Running", "number", "2"]
        return [
            "FT.SEARCH",
            "i",
            query,
            "WITHSCORES",
            *options,
            "LIMIT",
            "0",
            "99",
            *parameters,
            "DIALECT",
            str(self._dialect),
        ]

    def _text(self, field: str) -> str:
        words = self._random.choices(SHARED_WORDS + OWN_WORDS[field] * 2, k=self._random.randint(1, 8))
        return "".join(
            self._random.choice((word, word, word.title())) + self._random.choice(" " * 6 + ",.-") for word in words
        )

    def _expression(self, depth: int) -> str:
        clauses = [self._clause(depth) for _ in range(self._random.choice((1, 1, 2, 2, 3)))]
        if self._dialect == 1:  # What binds to what is then full of accidents, so brackets settle it.
            clauses = [f"({clause})" for clause in clauses]
        text = clauses[0]
        for clause in clauses[1:]:
            text += self._random.choice((" ", " ", " | ")) + clause
        return text

    def _clause(self, depth: int) -> str:
        chance = self._random.random()
        if depth > 0 and chance < 0.2:
            return f"({self._expression(depth - 1)})"
        if depth > 0 and chance < 0.3:
            return f"-({self._expression(depth - 1)})"
        if depth > 0 and chance < 0.34:
            self.notes.add("weight")
            return f"~({self._expression(depth - 1)})"
        if chance < 0.38:
            weighted = self._text_clause()
            self.notes |= {"weight"} if "|" in weighted else set()
            return f"({weighted})=>{{$weight: {self._random.choice(('0.5', '3'))}}}"
        if chance < 0.5:
            return f"@{self._random.choice(('t', 'u', 't|u'))}:({self._text_clause()})"
        return self._text_clause() if chance < 0.75 else self._field_clause()

    def _text_clause(self) -> str:
        pick, chance = self._random.choice, self._random.random()
        first, second = self._random.sample(OWN_WORDS[pick("tu")], 2)
        if chance < 0.1:
            return f'"{first} {second}"'
        if chance < 0.2:
            # Redis lets a neighbouring clause into a group with a slop, but not through a union.
            return f"(({first} {second})=>{{$slop: {pick('012')}; $inorder: {pick(('true', 'false'))}}} | zzz)"
        if chance < 0.35:
            self.notes.add("expansions")
            patterns = ("w'r*n?'", "w'*ite*'") if self._dialect > 1 else ()
            return pick(("ru*", "fox*", "*es", "*un*", "%red%", "%%kites%%", "éc*", *patterns))
        if chance < 0.4 and self._dialect > 1:
            return "$word"
        return pick(SHARED_WORDS + OWN_WORDS["t"] + ("zzz",))

    def _field_clause(self) -> str:
        pick = self._random.choice
        low, high = sorted(self._random.sample(NUMBERS, 2), key=float)
        tags = [tag.replace("-", "\\-") for tag in self._random.sample(TAGS, pick((1, 1, 2)))]
        clauses = [
            f"@g:{{{' | '.join(tags)}}}",
            f"@g:{{{tags[0]}}}",
            "@g:{gre*}",
            f"@n:[{pick(('', '('))}{low} {pick(('', '('))}{pick((high, '+inf'))}]",
            f"@l:[{pick(PLACES).replace(',', ' ')} {pick(('1', '30', '200'))} {pick(('km', 'mi'))}]",
        ]
        if self._dialect > 1:
            clauses += [
                f"@n{pick(('==', '!=', '<', '>='))}{pick((low, '$number '))}",
                f"ismissing(@{pick('ug')})",
            ]
        if self._dialect > 1 and self._algorithm == "FLAT":  # In a graph, a range is approximate.
            clauses.append(f"@v:[VECTOR_RANGE {pick(('0.01', '0.1', '0.5'))} $vector]")
        return pick(clauses)
