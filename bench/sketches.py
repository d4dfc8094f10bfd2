"""Filters and sketches: a row for every command, on many small values and on a few large ones, and their memory."""

from collections.abc import Iterator

from bench import documents, every_command
from bench.model import Dataset, Row

WORDS = {"key": "sketch:{k:10}", "item": "user:{m:9}", "other": "guest:{j:9}"}


def values(keys: int, items: int, create: str, add: str) -> Dataset:
    return Dataset([create, add], {"k": keys, "m": items, "j": 1_000_000}, WORDS)


def sizes(create_small: str, create_large: str, add: str) -> dict[str, Dataset]:
    return {"small": values(1000, 80, create_small, add), "large": values(4, 50_000, create_large, add)}


# The lines are as in every_command.py.
BLOOM = """
spoils: BF.ADD <key> <other>
BF.MADD <key> <item> <item> <item> <item>
BF.INSERT <key> NOCREATE ITEMS <item> <item>
BF.EXISTS <key> <item>
BF.MEXISTS <key> <item> <other> a<other> b<other>
BF.CARD <key>
BF.INFO <key>
BF.SCANDUMP <key> 0
spoils: BF.LOADCHUNK <key> 33 {#32}
BF.RESERVE new 0.01 100 ; DEL new
"""
CUCKOO = """
CF.ADD <key> <other> ; CF.DEL <key> <other>
CF.INSERT <key> ITEMS <other> ; CF.DEL <key> <other>
CF.ADDNX <key> <item>
CF.INSERTNX <key> ITEMS <item> <item>
CF.EXISTS <key> <item>
CF.MEXISTS <key> <item> <other> a<other> b<other>
CF.COUNT <key> <item>
CF.INFO <key>
CF.SCANDUMP <key> 0
spoils: CF.LOADCHUNK <key> 33 {#32}
CF.RESERVE new 1000 ; DEL new
"""
COUNT_MIN = """
CMS.INCRBY <key> <item> 1
CMS.QUERY <key> <item> <other>
CMS.INFO <key>
slow: CMS.MERGE <key> 2 <key> <key> WEIGHTS 1 0
CMS.INITBYDIM new 100 4 ; DEL new
CMS.INITBYPROB new 0.01 0.01 ; DEL new
"""
TOP_K = """
TOPK.ADD <key> <item>
TOPK.INCRBY <key> <item> 20
TOPK.QUERY <key> <item>
TOPK.COUNT <key> <item>
whole: TOPK.LIST <key> WITHCOUNT
TOPK.INFO <key>
TOPK.RESERVE new 10 ; DEL new
"""
T_DIGEST = """
TDIGEST.ADD <key> {j}.5
TDIGEST.ADD <key> {j}.5 ; TDIGEST.QUANTILE <key> 0.99
TDIGEST.QUANTILE <key> 0.5 0.99
TDIGEST.CDF <key> {m}
TDIGEST.RANK <key> {m}
TDIGEST.REVRANK <key> {m}
TDIGEST.BYRANK <key> {m}
TDIGEST.BYREVRANK <key> {m}
TDIGEST.TRIMMED_MEAN <key> 0.1 0.9
TDIGEST.MIN <key>
TDIGEST.MAX <key>
TDIGEST.INFO <key>
TDIGEST.MERGE sum 2 <key> <key> OVERRIDE
TDIGEST.CREATE new ; TDIGEST.RESET new ; DEL new
"""
FAMILIES = {
    "bloom": (BLOOM, sizes("BF.RESERVE <key> 0.01 100", "BF.RESERVE <key> 0.001 2000000", "BF.ADD <key> <item>")),
    "cuckoo": (CUCKOO, sizes("CF.RESERVE <key> 256", "CF.RESERVE <key> 2000000", "CF.ADD <key> <item>")),
    "cms": (COUNT_MIN, sizes("CMS.INITBYDIM <key> 100 4", "CMS.INITBYDIM <key> 20000 7", "CMS.INCRBY <key> <item> 1")),
    "topk": (TOP_K, sizes("TOPK.RESERVE <key> 10", "TOPK.RESERVE <key> 100 2000 7 0.925", "TOPK.ADD <key> <item>")),
    "tdigest": (T_DIGEST, sizes("TDIGEST.CREATE <key>", "TDIGEST.CREATE <key>", "TDIGEST.ADD <key> {m}.5")),
}


def command_rows() -> Iterator[Row]:
    for name, (lines, data) in FAMILIES.items():
        yield from every_command.table(name, lines, data)


COMMANDS = list(command_rows())
# With fewer keys, what any server allocates once would outweigh the differences.
MEMORY = [
    documents.memory(name, values(200_000, 10, *data["small"].fills), 1.0) for name, (_, data) in FAMILIES.items()
]
