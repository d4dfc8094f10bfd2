"""The words that fill a command's arguments: few enough to collide, with the edge cases of each kind."""

from collections.abc import Callable
from random import Random

from differential.script import split_words

Draw = Callable[[Random], bytes]


def words(usual: str, rare: str = "") -> Draw:
    common, odd = list(split_words(usual)), list(split_words(rare or usual))

    def draw(random: Random) -> bytes:
        choices = common if random.random() < 0.9 else odd
        return choices[int(random.random() * len(choices))]

    return draw


def either(*draws: Draw) -> Draw:
    return lambda random: random.choice(draws)(random)


NOT_INTEGERS = '"" x 1.5 +1 01 -0 " 1" "1 " 1e2 9223372036854775808 -9223372036854775809'
EDGES = "255 256 -129 65536 2147483647 2147483648 4294967296 9223372036854775807 -9223372036854775808"

INTEGER = words("0 0 1 1 2 3 5 8 -1 -1 -2 -5 100 -100 1000", f"{EDGES} {NOT_INTEGERS}")
COUNT = words("1 1 2 3 10 1000", f"0 0 -1 -3 {EDGES} {NOT_INTEGERS}")
DOUBLE = words(
    "0 1 1 2 3 -1 1.5 -2.25 0.1 100 inf -inf",
    '+inf nan -0 1e308 -1e308 1e-7 1e17 1e21 5e-324 1e400 9007199254740993 0x10 .5 5. " 1" "1 " "" x',
)
TEXT = words(
    "a a b c d e ab 0 1 2 3 -1 10 1.5 m7 m130",
    rf'"" " " "f\x00b" "\xff\xfe" "\r\n" A 007 {{45*x}} {{65*y}} {{300*z}} {{9000*w}} {EDGES} {NOT_INTEGERS}',
)
PATTERN = words("* a* ? [a-c] *1 m1*", r'"" [^a] [ \ \a *** a?* [c-a] [a')
SCORE_BOUND = either(DOUBLE, words("-inf +inf (0 (1 (3 2", "( (inf (-inf ((1 [1 (nan"))
LEX_BOUND = words("- - + + [a (a [c (d [m130", '[ ( a "" ++ -a')
STREAM_ID = words(
    "{1..6 #-0} 1-1 2-1 3 0 7-* 200-* 200-1",
    '0-0 - + $ > (1 1- -1 1-x "" 18446744073709551615-18446744073709551615 18446744073709551616',
)
STREAM_BOUND = either(STREAM_ID, words("- + (2-0 (3", "(- (+ (0-0 (18446744073709551615-18446744073709551615"))
DATABASE = words("0 0 0 1", "15 16 -1 x 4294967296")
DIGEST = words("e6c632b61e964e1f 0000000000000000", 'E6C632B61E964E1F e6c6 "" zzzzzzzzzzzzzzzz')  # The first is a's.
BAD_TIMES = words(f"0 -1 -100 9223372036854775807 -9223372036854775808 {NOT_INTEGERS}")
ARRAY_INDEX = words(
    "0 0 1 2 3 4 5 7 9 100 127 128 129 199 200 300",
    '4096 4294967296 9223372036854775808 18446744073709551613 18446744073709551614 18446744073709551615 -1 +1 01 x ""',
)
REGEX = words(
    r"a ^m1 [0-9]$ a|B ^.$ m.?3 \d{3} (1|2)+0 [^a-z] [[:alpha:]]", r'"" ( [a a{2 a{3,1} a** (a)\1 [z-a] a) *a x{45}'
)
DISTANCE = words("1 100 200 5000 100000", "0 -1 x inf")


def duration(random: Random) -> bytes:
    """Far apart and far off, so that no comparison of two deadlines depends on the clock."""
    return b"%d00000" % random.randrange(1, 1000000) if random.random() < 0.9 else BAD_TIMES(random)


BY_TYPE: dict[str, Draw] = {"integer": INTEGER, "double": DOUBLE, "string": TEXT, "pattern": PATTERN}

# Keyed by an argument's name in COMMAND DOCS, alone or after its command or group.
NAMES_BY_DRAW: dict[Draw, str] = {
    duration: "seconds milliseconds",
    words("4000000000 4000000100 4100000000", "1 0 -1 x 9223372036854775807"): "unix-time-seconds",
    words("4000000000000 4000000000001 4100000000000", "1 0 -1 x 9223372036854775807"): "unix-time-milliseconds",
    COUNT: "count num-matches len limit",
    INTEGER: "lrem:count srandmember:count hrandfield:count zrandmember:count",
    DOUBLE: "zincrby:increment weight",
    either(INTEGER, DOUBLE): "lowerbound upperbound",
    DATABASE: "db destination-db select:index index1 index2",
    DIGEST: "ifdeq-digest ifdne-digest",
    words("0", "x"): "cursor",
    words("string list set zset hash stream array", "STRING x"): "type",
    words("0 1", "2 -1 x"): "bit setbit:value",
    words("u1 u4 u8 i5 i8 i16 u32 u63 i64", "u64 i65 i0 I8 x8 u"): "encoding",
    either(INTEGER, words("#0 #1 #3", "# #-1 #x")): "bitfield:offset bitfield_ro:offset",
    SCORE_BOUND: "min max",
    LEX_BOUND: " ".join(
        f"{name}:min {name}:max" for name in ("zlexcount", "zrangebylex", "zrevrangebylex", "zremrangebylex")
    ),
    either(INTEGER, SCORE_BOUND, LEX_BOUND): "zrange:start zrange:stop zrangestore:min zrangestore:max",
    words("# string* hash*->a", "* x hash*->"): "by-pattern get-pattern",
    words("13.361389 15.087269 13.5 0 -179.9", "180 -180 181 x nan"): "longitude",
    words("38.115556 37.502669 38 0 -60", "85.05112878 86 -85.05112878 x"): "latitude",
    DISTANCE: "radius width height",
    STREAM_ID: "id last-id lastid max-deleted-id stream-id",
    STREAM_BOUND: "stream:start stream:end",
    either(STREAM_ID, words(">")): "xreadgroup:id",
    either(STREAM_ID, words("200-*")): "xadd:id",
    either(STREAM_ID, INTEGER): "threshold",
    words("g", "g2 nosuch"): "group",
    words("c1 c2", '"" c3'): "consumer pid iid",
    words("0 0 1000000000", "-1 x"): "min-idle-time",
    ARRAY_INDEX: "array:index array:start array:end",
    either(ARRAY_INDEX, words("- +")): "argrep:start argrep:end",
    either(PATTERN, REGEX): "argrep:pattern",
    either(COUNT, words("5 130 200")): "arring:size",
    either(TEXT, DOUBLE): "array:value",
}
BY_NAME = {name: draw for draw, names in NAMES_BY_DRAW.items() for name in names.split()}

# The groups that are fuzzed, with the stem of their keys' names.
KEY_STEMS = {
    "string": "string",
    "bitmap": "string",
    "hash": "hash",
    "list": "list",
    "set": "set",
    "sorted-set": "zset",
    "geo": "geo",
    "stream": "stream",
    "hyperloglog": "hll",
    "array": "array",
}
ANY_KEY = words(" ".join(f"{stem}1 {stem}2" for stem in KEY_STEMS.values()), r'"" "k\x00\xff" {300*k}')

# Values to start from, on both sides of Redis's encoding thresholds.
OPENINGS = {
    "string": ["SET string1 10", "SET string2 {30*ab}"],
    "bitmap": [r'SET string1 "\xff\xf0\x00"', "SET string2 {70*z}"],
    "hash": ["HSET hash1 a 1 b 2.5 c x", "HSET hash2 {1..511 m# #}"],
    "list": ["RPUSH list1 a b 1 a 2 c", "RPUSH list2 {1..140 m#} {9000*x} a 1"],
    "set": ["SADD set1 1 2 3 10", "SADD set2 {1..127 m#}", "SADD set1 {1..511 #}"],
    "sorted-set": [
        "ZADD zset1 0 a 1 b 1 c 2.5 d",
        "ZADD zset2 {1..127 # m#}",
        'ZADD lex1 0 "" 0 a 0 ab 0 b 0 c 0 d 0 10',
        "ZADD lex2 0 a 0 c {1..200 0 m#}",
    ],
    "geo": ["GEOADD geo1 13.361389 38.115556 a 15.087269 37.502669 b"],
    "stream": ["XGROUP CREATE stream1 g 0 MKSTREAM", *(f"XADD stream1 {ms}-0 a {ms}" for ms in range(1, 6))],
    "hyperloglog": ["PFADD hll1 a b c", "PFADD hll2 {1..2000 m#}"],
    "array": ["ARINSERT array1 a 1 2.5 b", "ARINSERT array2 {1..200 m#}", "ARMSET array1 {1..120 #00 #}"],
}


def draw_for(command: str, group: str, name: str, type_name: str) -> Draw:
    if type_name == "key":
        if group not in KEY_STEMS:
            return ANY_KEY
        own = words(f"{KEY_STEMS[group]}1 {KEY_STEMS[group]}1 {KEY_STEMS[group]}2")
        return lambda random: (own if random.random() < 0.93 else ANY_KEY)(random)
    return BY_NAME.get(f"{command}:{name}") or BY_NAME.get(f"{group}:{name}") or BY_NAME.get(name) or BY_TYPE[type_name]
