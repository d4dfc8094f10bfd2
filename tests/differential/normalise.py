"""Removes from a reply what two correct servers may disagree on: order, chance and time."""

import math
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from support.resp import Double, Error, Map, Null, Reply, Status, show

Normaliser = Callable[[Reply], Reply]

CLOCK_SLACK_SECONDS = 2
NUMBER = re.compile(rb"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
DECIMAL = re.compile(rb"-?\d+(\.\d+)?(e[-+]\d{1,3})?")


@dataclass(frozen=True)
class Near:
    """A number read from a clock."""

    value: int
    slack: int

    def __repr__(self) -> str:
        return f"~{self.value}"


def same(ours: Reply, theirs: Reply, tolerance: float = 0) -> bool:
    if type(ours) is not type(theirs):
        return False
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(same(*pair, tolerance) for pair in zip(ours, theirs, strict=True))
    if isinstance(ours, Near):
        return bool(abs(ours.value - theirs.value) <= ours.slack)
    if isinstance(ours, Double):
        return same(ours.text.encode(), theirs.text.encode(), tolerance)
    if isinstance(ours, bytes) and tolerance:
        return has_close_numbers(ours, theirs, tolerance)
    return bool(ours == theirs) or (isinstance(ours, bytes) and is_shorter_double(ours, theirs))


def has_close_numbers(ours: bytes, theirs: bytes, tolerance: float) -> bool:
    """The texts are equal but for their numbers. Two whole numbers must be equal too, as they may be names."""

    def close(left: bytes, right: bytes) -> bool:
        if (left + right).replace(b"-", b"").isdigit():
            return int(left) == int(right)
        return math.isclose(float(left), float(right), rel_tol=tolerance, abs_tol=tolerance)

    our_parts, their_parts = NUMBER.split(ours), NUMBER.split(theirs)
    return our_parts[::2] == their_parts[::2] and all(map(close, our_parts[1::2], their_parts[1::2]))


def is_shorter_double(ours: bytes, theirs: bytes) -> bool:
    """Redis sometimes prints a double with 16 or 17 digits where we find a shorter or closer form."""
    if not (DECIMAL.fullmatch(ours) and DECIMAL.fullmatch(theirs)):
        return False
    their_digits = len(Decimal(theirs.decode()).normalize().as_tuple().digits)
    return their_digits in (16, 17) and Decimal(ours.decode()) == Decimal(repr(float(theirs)))


def exact(reply: Reply) -> Reply:
    return reply


def leaves(change: Normaliser) -> Normaliser:
    def apply(reply: Reply) -> Reply:
        return type(reply)(map(apply, reply)) if isinstance(reply, list) else change(reply)

    return apply


def kind(reply: Reply) -> Reply:
    """Only the type; of an error, only its code."""
    if isinstance(reply, Error):
        return Error(reply.split(" ")[0])
    return reply if isinstance(reply, Null) else f"any {type(reply).__name__}"


shape = leaves(kind)


def clock(slack: int, floor: int = 0) -> Normaliser:
    return leaves(lambda leaf: Near(leaf, slack) if type(leaf) is int and leaf >= floor else leaf)


seconds = clock(CLOCK_SLACK_SECONDS)
milliseconds = clock(CLOCK_SLACK_SECONDS * 1000)
timestamps = clock(CLOCK_SLACK_SECONDS * 1000, floor=int(time.time() - 86400) * 1000)


def unordered(reply: Reply) -> Reply:
    if isinstance(reply, Map):
        return unordered_pairs(reply)
    return type(reply)(sorted(reply, key=show)) if isinstance(reply, list) else reply


def unordered_pairs(reply: Reply) -> Reply:
    if not isinstance(reply, list):
        return reply
    return type(reply)(sorted((reply[at : at + 2] for at in range(0, len(reply), 2)), key=show))


def scan_page(order: Normaliser) -> Normaliser:
    """Only a scan that ends in one call can be compared, so give it a large COUNT."""
    return lambda reply: [reply[0], order(reply[1])] if isinstance(reply, list) and len(reply) == 2 else reply


def in_fields(names: Sequence[bytes], change: Normaliser) -> Normaliser:
    """Changes the value after each of these field names, at any depth."""

    def apply(reply: Reply) -> Reply:
        if not isinstance(reply, list):
            return reply
        pairs = zip([None, *reply], reply, strict=False)
        return type(reply)(change(item) if as_bytes(before) in names else apply(item) for before, item in pairs)

    return apply


def as_bytes(reply: Reply) -> Reply:
    """A field's name may come as a status or as a bulk string."""
    return reply.encode() if isinstance(reply, Status) else reply


def hiding(*names: bytes) -> Normaliser:
    """Keeps only the type of these fields' values."""
    return in_fields(names, kind)


def without(*names: bytes) -> Normaliser:
    """Leaves these fields out, at any depth."""

    def apply(reply: Reply) -> Reply:
        if not isinstance(reply, list):
            return reply
        pairs = zip([None, *reply], reply, strict=False)
        kept = (item for before, item in pairs if as_bytes(before) not in names and as_bytes(item) not in names)
        return type(reply)(map(apply, kept))

    return apply


def cursor_id(reply: Reply) -> int:
    """That of a reply which is a page of results and a cursor. Zero for any other."""
    is_page = type(reply) is list and len(reply) == 2 and isinstance(reply[0], list) and type(reply[1]) is int
    return reply[1] if is_page else 0


def cursor_page(reply: Reply) -> Reply:
    return [reply[0], "any cursor"] if cursor_id(reply) else reply


def stream_info(reply: Reply) -> Reply:
    return timestamps(hiding(b"radix-tree-keys", b"radix-tree-nodes", b"idle", b"inactive")(reply))


def idle_times(reply: Reply) -> Reply:
    """Pending and claimed entries are rows of four: the third is an idle time, the fourth a count."""
    if not isinstance(reply, list):
        return reply
    if len(reply) == 4 and type(reply[2]) is int and type(reply[3]) is int:
        return [*reply[:2], milliseconds(reply[2]), reply[3]]
    return type(reply)(map(idle_times, reply))


def similar_elements(reply: Reply) -> Reply:
    """Elements with equal scores may change places, and COUNT may cut off any of the last of them."""
    if not isinstance(reply, list):
        return reply
    pairs = list(zip(reply[::2], reply[1::2], strict=True))
    tied = [sorted(name for name, other in pairs if same(other, score, 1e-6)) for _, score in pairs]
    last = len(tied[-1]) if tied else 0
    return type(reply)([*reply[1::2], *tied[: len(tied) - last]])


# The figures of FT.INFO that depend on the clock, or on how an index is stored and when it is tidied.
INDEX_FIGURES = b"""
    max_doc_id num_terms num_records inverted_sz_mb vector_index_sz_mb offset_vectors_sz_mb doc_table_size_mb
    sortable_values_size_mb key_table_size_mb tag_overhead_sz_mb text_overhead_sz_mb total_index_memory_sz_mb
    records_per_doc_avg bytes_per_record_avg number_of_uses cursor_stats memory marked_deleted
""".split()
# Those that are about parts of Redis which redkite does not have.
ABSENT_INDEX_FIGURES = b"""
    total_inverted_index_blocks geoshapes_sz_mb offsets_per_term_avg offset_bits_per_record_avg total_indexing_time
    cleaning gc_stats dialect_stats direct_hnsw_insertions flat_buffer_size
""".split()


def index_info(reply: Reply) -> Reply:
    return hiding(*INDEX_FIGURES)(without(*ABSENT_INDEX_FIGURES)(reply))


def series_info(reply: Reply) -> Reply:
    """Redis lists a series's rules in another order after each load."""
    return hiding(b"memoryUsage", b"size", b"bytesPerSample")(in_fields((b"rules",), unordered_rules)(reply))


def unordered_rules(reply: Reply) -> Reply:
    return unordered_pairs(reply) if isinstance(reply, Map) else unordered(reply)


ARRAY_LAYOUT = (
    b"slices directory-size super-dir-entries slice-size dense-slices sparse-slices avg-dense-size avg-dense-fill"
    b" avg-sparse-size"
).split()

# A subcommand is written `container|name`.
COMMANDS_BY_NORMALISER: dict[Normaliser, str] = {
    hiding(b"Size", b"Memory usage"): "bf.info cf.info tdigest.info",
    unordered: "keys smembers sinter sunion sdiff hkeys hvals pubsub|channels pubsub|shardchannels acl|cat acl|users"
    " ft._list ft.tagvals",
    unordered_pairs: "hgetall config|get ft.syndump",
    scan_page(unordered): "scan sscan hscan",
    scan_page(unordered_pairs): "zscan",
    seconds: "ttl expiretime httl hexpiretime object|idletime",
    milliseconds: "pttl pexpiretime hpttl hpexpiretime",
    shape: "randomkey srandmember spop hrandfield zrandmember time lastsave client|id acl|genpass object|freq"
    " vrandmember",
    kind: "info dump lolwut client|info client|list memory|usage memory|stats memory|doctor command|count",
    hiding(b"id", b"modules"): "hello",
    stream_info: "xinfo|stream xinfo|consumers",
    hiding(*ARRAY_LAYOUT): "arinfo",
    idle_times: "xpending xreadgroup",
    index_info: "ft.info",
    series_info: "ts.info",
    hiding(b"max-level", b"vset-uid", b"hnsw-max-node-uid"): "vinfo",
    hiding(b"execution_time"): "ft.hybrid",
    cursor_page: "ft.aggregate ft.cursor|read",
}
NORMALISERS = {name.encode(): each for each, names in COMMANDS_BY_NORMALISER.items() for name in names.split()}

# What a script can ask for on one line, as in `@unordered SORT set BY nosort`.
OVERRIDES: dict[str, Normaliser] = {
    "exact": exact,
    "unordered": unordered,
    "shape": shape,
    "kind": kind,
    "seconds": seconds,
    "milliseconds": milliseconds,
}


def normaliser_for(args: Sequence[bytes]) -> Normaliser:
    words = [word.lower() for word in args[:2]]
    if words[1:] == [b"help"] and len(args) == 2:
        return kind  # Help texts are in our own words.
    if words[:1] == [b"vsim"] and b"WITHSCORES" in args and b"WITHATTRIBS" not in args:
        return similar_elements
    return NORMALISERS.get(words[0]) or NORMALISERS.get(b"|".join(words), exact)


class Conversation:
    """Normalises the replies of one connection, those inside EXEC included."""

    def __init__(self) -> None:
        self.in_transaction = False
        self._queued: list[Normaliser] = []

    def normalise(self, args: Sequence[bytes], reply: Reply, override: Normaliser | None = None) -> Reply:
        name = args[0].lower()
        if isinstance(reply, Error):
            self.in_transaction &= not reply.startswith("EXECABORT")
            return override(reply) if override else reply
        normaliser = override or normaliser_for(args)
        if name in (b"multi", b"exec", b"discard", b"reset"):
            queued, self._queued = self._queued, []
            self.in_transaction = name == b"multi"
            if isinstance(reply, list) and len(reply) == len(queued):
                reply = [
                    item if isinstance(item, Error) else each(item) for each, item in zip(queued, reply, strict=True)
                ]
        elif self.in_transaction:
            self._queued.append(normaliser)
            return reply
        return normaliser(reply)
