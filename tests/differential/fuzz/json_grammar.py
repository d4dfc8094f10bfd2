"""Random JSON texts, paths and commands. They share a few names, so that paths often match."""

from random import Random

QUOTE = '"'
KEYS = ("j", "j", "j", "j", "j", "j", "k", "k", "absent", "string")
NAMES = ("a", "a", "b", "b", "c", "d", "é", "x y", 'q"', "$", "")
NUMBERS = "0 1 1 2 3 -1 7 300 0.0 1.0 1.5 -2.5 0.1 2.75 1e2 1.50 -0 1e300 1e-7 9223372036854775807 18446744073709551615"
STRINGS = ('"a"', '"a"', '"b"', '"ab"', '""', '"é"', r'"\u00e9"', r'"\n\"\\"', r'"\u0001\/"', r'"\ud83d\ude00"', '"1"')
INTEGERS = ("0", "0", "1", "1", "2", "3", "-1", "-1", "-2", "9", "-9")
COMPARISONS = ("==", "==", "!=", "<", "<=", ">", ">=", "=~")
LITERALS = ("0", "1", "2", "1.0", "1.5", "-1", '"a"', "'b'", '"^a"', '"b$"', '"(?i)A"', '"("', "true", "false", "null")
DAMAGE = (*"[]{}().,:*?@$'\"\\ -0e!&|=\t\n", "..", "é", "\\u", "")

# After the key. P is a path, V a JSON text, N a number, S a string and I an integer. Lower case is optional.
ARGUMENTS = {
    "SET": "PV",
    "GET": "p",
    "MERGE": "PV",
    "MSET": "PV",
    "MGET": "P",
    "DEL": "p",
    "FORGET": "p",
    "CLEAR": "p",
    "TYPE": "p",
    "RESP": "p",
    "STRLEN": "p",
    "OBJLEN": "p",
    "OBJKEYS": "p",
    "ARRLEN": "p",
    "ARRINDEX": "PVii",
    "ARRAPPEND": "PVv",
    "ARRINSERT": "PIVv",
    "ARRPOP": "pi",
    "ARRTRIM": "PII",
    "STRAPPEND": "pS",
    "TOGGLE": "P",
    "NUMINCRBY": "PN",
    "NUMMULTBY": "PN",
    "NUMPOWBY": "PN",
}
OPTIONS = {
    "SET": ("NX", "XX", "nx", "FORMAT JSON", "FPHA FP32", "FPHA fp64"),
    "GET": ("INDENT _", "NEWLINE |", "SPACE ~", "NOESCAPE", "FORMAT EXPAND1", "FORMAT EXPAND", "FORMAT STRING"),
    "ARRPOP": ("FORMAT EXPAND1", "FORMAT EXPAND", "FORMAT STRINGS"),
}


class Grammar:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self._term_starts = "@@@@@$"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def damaged(self, text: str) -> str:
        if not self.chance(0.06):
            return text
        at = self.random.randint(0, len(text))
        return text[:at] + self.random.choice(DAMAGE) + text[at + self.random.choice((0, 0, 1, 99)) :]

    def value(self, depth: int, scalar_chance: float = 0.35) -> str:
        pick = self.random.choice
        if depth == 0 or self.chance(scalar_chance):
            return pick(pick((NUMBERS.split(), NUMBERS.split(), STRINGS, ("true", "false", "null"))))
        count = range(self.random.randint(0, 4))
        comma = pick((",", ",", " , "))
        if self.chance(0.45):
            elements = [self.value(depth - 1) for _ in count]
            # Redis has faults in arrays of nothing but integers or floats, and can crash on a change to one.
            if elements and all(element[0] in "-0123456789" for element in elements):
                elements.insert(0, "null")
            return "[" + comma.join(elements) + "]"
        return "{" + comma.join(f"{self.quoted_name(QUOTE)}:{self.value(depth - 1)}" for _ in count) + "}"

    def document(self) -> str:
        """One in eight is padded until redkite keeps its outer containers as a tree."""
        members = [f'"{name}":{self.value(3, 0.2)}' for name in "abc"]
        if self.chance(0.125):
            self._term_starts = "@"  # Otherwise Redis could take minutes.
            members[0] = '"a":[' + ",".join(self.value(1) for _ in range(700)) + "]"
            members += [f'"m{number}":{self.value(1)}' for number in range(300)]
        return "{" + ",".join(members) + "}" if self.chance(0.85) else self.value(3)

    def quoted_name(self, quote: str) -> str:
        return quote + self.random.choice(NAMES).replace(quote, "\\" + quote) + quote

    def step(self, depth: int) -> str:
        pick = self.random.choice
        if self.chance(0.5):
            return pick((".", ".", ".", "..")) + pick("aaabbbcd**")

        def bound() -> str:
            return pick(("", *INTEGERS))

        inside = pick(
            (
                lambda: "*",
                lambda: pick(INTEGERS),
                lambda: pick(INTEGERS),
                lambda: f"{pick(INTEGERS)},{pick(INTEGERS)}",
                lambda: ",".join(self.quoted_name(pick("'\"")) for _ in range(pick((1, 1, 2)))),
                lambda: f"{bound()}:{bound()}" + pick(("", "", ":", ":2")),
                lambda: "?" + self.condition(depth - 1) if depth else "*",
                lambda: f"?({self.condition(depth - 1)})" if depth else "*",
            )
        )()
        return pick(("", "", "", "", ".", "..")) + f"[{inside}]"

    def steps(self, depth: int) -> str:
        return "".join(self.step(depth) for _ in range(self.random.choice((0, 1, 1, 1, 2, 2, 3))))

    def term(self, depth: int, literal_chance: float) -> str:
        if self.chance(literal_chance):
            return self.random.choice(LITERALS)
        return self.random.choice(self._term_starts) + self.steps(depth)

    def condition(self, depth: int) -> str:
        pick = self.random.choice
        if self.chance(0.2):
            both = self.condition(depth) + pick(("&&", " || ")) + self.condition(depth)
            return f"({both})" if self.chance(0.5) else both
        left = self.term(depth, 0.1)
        return left if self.chance(0.2) else pick(("", " ")).join((left, pick(COMPARISONS), self.term(depth, 0.7)))

    def path(self) -> str:
        steps = self.steps(2)
        if self.chance(0.7):
            return self.damaged("$" + steps)
        return self.damaged((steps.removeprefix(".") if self.chance(0.5) else steps) or ".")

    def argument(self, kind: str) -> str:
        if kind == "P":
            return self.path()
        choices = {"N": NUMBERS.split(), "S": STRINGS, "I": INTEGERS}.get(kind)
        return self.damaged(self.random.choice(choices) if choices and self.chance(0.95) else self.value(2))

    def command(self) -> list[bytes]:
        name = self.random.choice([*ARGUMENTS, "SET", "GET", "GET", "GET", "DEL", "MERGE"])
        words = [f"JSON.{name}"]
        # Redis can crash if JSON.MSET names a key twice.
        for key in dict.fromkeys(self.random.choices(KEYS, k=2 if name == "MSET" else 1)):
            words += [key, *self.random.choices(KEYS, k=2 if name == "MGET" else 0)]
            words += (self.argument(kind.upper()) for kind in ARGUMENTS[name] if kind.isupper() or self.chance(0.85))
        while name in OPTIONS and self.chance(0.25):
            at = len(words) if name == "SET" else 2
            words[at:at] = self.random.choice(OPTIONS[name]).split()
        while name == "GET" and self.chance(0.15):
            words.append(self.path())
        return [word.encode() for word in words]
