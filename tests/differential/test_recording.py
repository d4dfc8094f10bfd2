"""The recordings and the ways to compare replies must not hide a real difference."""

import struct

import pytest

from differential import notation
from differential.comparisons import normaliser_of, tolerance_of
from differential.normalise import Near, same
from differential.record import record_script
from differential.recording import recorded_differences
from differential.script import parse_line, read_sections, split_words
from support.resp import BigNumber, Double, Error, Map, Null, Set, Status, Verbatim, show

SCRIPT = """
== one
@repeat 1..3 HSET h f# "\\xff\\t'"
HGET h absent
INCRBYFLOAT n 1.5
"""


def agree(text, ours, theirs):
    [line] = parse_line(1, text)
    normalise = normaliser_of(line)
    return same(normalise(ours), normalise(theirs), tolerance_of(line))


def test_every_type_of_reply_reads_back():
    texts = [b"\x00\xff'\"\t\n", Status("OK"), Error("ERR é"), Verbatim(b"txt:a"), "any int"]
    reply = [*texts, 1, True, None, BigNumber(2**70), Double(b"1.50"), Near(9, 2), *Null, Map([b"a", Set([1])])]
    assert show(notation.read(notation.write(reply))) == show(reply)


@pytest.mark.parametrize(
    ("word", "blob"),
    [
        ("{f32:1,-2.5}", struct.pack("<2f", 1, -2.5)),
        ("{f64:{3*1,}2}", struct.pack("<4d", 1, 1, 1, 2)),
        ("{f16:1}", b"\x00\x3c"),
        ("{bf16:1}", b"\x80\x3f"),
        ("{i8:-1,2}", b"\xff\x02"),
        ("{u8:255}", b"\xff"),
    ],
)
def test_vectors_are_packed(word, blob):
    assert list(split_words(word)) == [blob]


def test_a_tolerance_is_only_for_fractions():
    assert agree("@approx GET k", [b"[0.3333333,0]", Double(b"2")], [b"[0.33333334,5e-08]", Double(b"2.000001")])
    assert not agree("@approx GET k", b"0.333", b"0.334")
    assert agree("@approx(0.01) GET k", b"0.333", b"0.334")
    assert not agree("@approx GET k", b"doc:1000000", b"doc:1000001")


def test_only_results_that_tie_may_change_places():
    a, b, c = [b"a", b"2"], [b"b", b"2"], [b"c", b"1"]
    search = "@ties FT.SEARCH i q WITHSCORES NOCONTENT"
    assert agree(search, [3, *a, *b, *c], [3, *b, *a, *c])
    assert not agree(search, [3, *a, *b, *c], [3, *c, *a, *b])

    def page(*rows):
        return Map([Status("results"), [Map([Status("extra_attributes"), Map([b"k", k, b"n", n])]) for k, n in rows]])

    aggregate = "@ties(n) FT.AGGREGATE i q WITHCURSOR"
    assert agree(aggregate, [page(a, b, c), 7], [page(b, a, c), 8])
    assert not agree(aggregate, [page(a, b, c), 7], [page(a, c, b), 8])
    assert not agree(aggregate, [page(a, b, c), 7], [page(a, b, c), 0])


def test_fields_may_change_places_but_not_values():
    search = "@fields FT.SEARCH i q"
    assert agree(search, [1, b"k", [b"a", b"1", b"b", b"2"]], [1, b"k", [b"b", b"2", b"a", b"1"]])
    assert not agree(search, [1, b"k", [b"a", b"1", b"b", b"2"]], [1, b"k", [b"a", b"2", b"b", b"1"]])


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_recording_holds_until_its_script_changes(tmp_path, redis_program, redkite, protocol):
    script = tmp_path / "sample.redis"

    def replay(text):
        script.write_text(text)
        return recorded_differences(read_sections(script)[0], protocol, redkite)

    script.write_text(SCRIPT)
    record_script(script, redis_program)
    assert replay(SCRIPT) == []
    assert "stale" in replay(SCRIPT + "GET n")[0]
    assert "sample.redis:5: INCRBYFLOAT" in replay(SCRIPT + "=> '2.5'")[0]
