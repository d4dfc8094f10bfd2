import struct

import pytest
from redis.commands.vectorset.commands import QuantizationOptions

pytestmark = pytest.mark.usefixtures("needs_search")


@pytest.fixture
def birds(db):
    sets = db.vset()
    assert sets.vadd("birds", [1, 0, 0], "kite", attributes={"span": 180, "food": "mice"})
    assert sets.vadd("birds", struct.pack("<3f", 1, 1, 0), "gull", attributes={"span": 140}, cas=True, ef=50)
    assert sets.vadd("birds", [-1, 0, 0], "wren")
    return sets


def test_similar_elements_are_found(birds):
    assert birds.vsim("birds", "kite") == [b"kite", b"gull", b"wren"]
    assert birds.vsim("birds", [-1, 0, 0], with_scores=True, count=1, truth=True) == {b"wren": 1}
    assert birds.vsim("birds", "wren", filter='.span > 150 and .food in ["mice"]', filter_ef=50) == [b"kite"]
    assert birds.vsim("birds", "kite", epsilon=0.2, no_thread=True) == [b"kite", b"gull"]
    found = birds.vsim("birds", "gull", with_scores=True, with_attribs=True, count=1)
    assert found == {b"gull": {"score": pytest.approx(1), "attributes": {"span": 140}}}


def test_elements_are_read_and_changed(birds):
    assert (birds.vcard("birds"), birds.vdim("birds")) == (3, 3)
    assert birds.vemb("birds", "gull") == pytest.approx([1, 1, 0])
    assert birds.vemb("birds", "kite", raw=True) == {"quantization": b"int8", "raw": b"\x7f\0\0", "l2": 1, "range": 1}
    assert birds.vsetattr("birds", "wren", {"span": 15})
    assert birds.vgetattr("birds", "wren") == {"span": 15}
    assert birds.vlinks("birds", "kite", with_scores=True)[-1][b"wren"] == 0
    assert birds.vrange("birds", "[h", "+", 1) == [b"kite"]
    assert birds.vrem("birds", "gull")
    assert sorted(birds.vrandmember("birds", 5)) == [b"kite", b"wren"]


@pytest.mark.parametrize(("option", "name"), [("NOQUANT", b"f32"), ("BIN", b"bin"), ("Q8", b"int8")])
def test_a_set_is_quantised_and_reduced(db, option, name):
    assert db.vset().vadd("k", [1, 2, 3, 4], "a", reduce_dim=2, quantization=QuantizationOptions[option], numlinks=8)
    facts = db.vset().vinfo("k")
    assert [facts[field] for field in (b"quant-type", b"vector-dim", b"hnsw-m")] == [name, 2, 8]
