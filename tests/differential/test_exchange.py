"""JSON documents and search definitions pass between redkite and a running reference, in both directions."""

import shutil

import pytest

from differential.comparisons import normaliser_of, tolerance_of
from differential.normalise import normaliser_for, same
from differential.observer import describe
from differential.samples import Sample, wait_for_every_index
from differential.script import parse_line
from support.replication import PROMPT, catch_up, follow, syncs
from support.resp import Error

# Between them, the two indexes have every option that is saved.
WRITES = r"""
FT.CREATE notes ON HASH PREFIX 2 n: m: FILTER @year>2000 LANGUAGE french LANGUAGE_FIELD tongue SCORE 0.5
    SCORE_FIELD rank PAYLOAD_FIELD extra MAXTEXTFIELDS STOPWORDS 2 le la SCHEMA
    title AS name TEXT WEIGHT 2.5 NOSTEM WITHSUFFIXTRIE SORTABLE UNF body TEXT INDEXEMPTY INDEXMISSING
    tags TAG SEPARATOR ; CASESENSITIVE WITHSUFFIXTRIE SORTABLE year NUMERIC SORTABLE NOINDEX place GEO
    v VECTOR HNSW 14 TYPE FLOAT16 DIM 2 DISTANCE_METRIC IP M 5 EF_CONSTRUCTION 50 EF_RUNTIME 7 EPSILON 0.5
FT.CREATE docs ON JSON PREFIX 1 d: NOOFFSETS NOFIELDS NOFREQS STOPWORDS 0 SCHEMA
    $.words[*] AS words TEXT $..n AS n NUMERIC $.v AS v VECTOR FLAT 6 TYPE INT8 DIM 2 DISTANCE_METRIC L2
FT.CREATE dropped PREFIX 1 x: SCHEMA a TAG
FT.CREATE kept PREFIX 1 y: SCHEMA a TAG
HSET x:1 a b
HSET y:1 a b
FT.DROPINDEX dropped DD
FT.DROPINDEX kept
FT.ALTER docs SCHEMA ADD $.kind AS kind TAG
FT.ALIASADD current docs
FT.ALIASUPDATE current notes
FT.ALIASADD old docs
FT.ALIASDEL old
FT.SYNUPDATE notes birds milan rapace
FT.SYNUPDATE notes towns milan ville
FT.DICTADD words kite hawk 红鸢
FT.DICTDEL words hawk
FT.SUGADD names Kite 2 PAYLOAD red
FT.SUGADD names Kite 1.5 INCR PAYLOAD red
FT.SUGADD names kingfisher 1
FT.SUGADD names kiwi 1
FT.SUGDEL names kiwi
HSET n:1 title Milan body "le milan chantait" tags A;b year 2020 place 2,48 v {f16:1,0} rank 0.25 extra x
HSET m:2 title Buse tags a year 2021 place 9,45 v {f16:0.5,2}
HSET n:3 title Ancien year 1990
JSON.SET d:1 $ '{"words":["the kite","红鸢"],"n":1,"deep":{"n":2.5,"e":[{},[],null,-0.0,1e300]},"v":[1,2]}'
JSON.MSET d:2 $ '{"words":[],"n":7,"v":[-3,4],"kind":"x","on":true}' d:3 $ '{"n":9}'
JSON.MERGE d:1 $ '{"kind":"y"}'
JSON.NUMINCRBY d:2 $.n 0.5
JSON.NUMMULTBY d:1 .n 3
JSON.ARRAPPEND d:2 $.words '"a"' '"b"' '"c"'
JSON.ARRINSERT d:2 $.words 0 '"gull"'
JSON.ARRPOP d:2 $.words
JSON.ARRTRIM d:2 $.words 0 1
JSON.STRAPPEND d:2 $.kind '"\u0000z"'
JSON.TOGGLE d:2 $.on
JSON.CLEAR d:1 $.deep.n
JSON.DEL d:3
JSON.SET large $ [{20000*1.5,}"end"]
PEXPIREAT d:1 4102444800000
"""
QUESTIONS = r"""
KEYS *
FT._LIST
@sorted(stopwords_list) @hiding(hash_indexing_failures,Index Errors) FT.INFO notes
@hiding(hash_indexing_failures,Index Errors) FT.INFO docs
@kind FT.SEARCH old *
FT.SYNDUMP notes
FT.DICTDUMP words
@approx FT.SUGGET names ki WITHSCORES WITHPAYLOADS
FT.SEARCH current * SORTBY year DESC WITHPAYLOADS RETURN 1 name
FT.SEARCH notes "rapace chanter @tags:{A} @place:[2 48 1 km]" NOCONTENT
FT.SEARCH notes ismissing(@body) NOCONTENT DIALECT 2
@approx FT.SEARCH notes "*=>[KNN 2 @v $v AS d]" PARAMS 2 v {f16:1,1} SORTBY d RETURN 1 d DIALECT 2
FT.SEARCH docs "the @kind:{y} @n:[3 3]"
FT.SEARCH docs "gull=>[KNN 1 @v $v AS d]" PARAMS 2 v {i8:1,1} RETURN 1 d DIALECT 2
JSON.MGET d:1 d:2 d:3 large $
PEXPIRETIME d:1
"""


def lines(text):
    """An indented line continues the one before it."""
    return [line for each in text.strip().replace("\n    ", " ").splitlines() for line in parse_line(0, each)]


def write(client):
    for line in lines(WRITES):
        assert not isinstance(reply := client.run(*line.args), Error), f"{line.text}: {reply}"


def assert_same_answers(source, target):
    wait_for_every_index(source)
    wait_for_every_index(target)
    for line in lines(QUESTIONS):
        normalise = normaliser_of(line) or normaliser_for(line.args)
        answers = [normalise(client.run(*line.args)) for client in (source, target)]
        assert not isinstance(answers[0], Error) or line.text.startswith("@kind"), f"{line.text}: {answers[0]}"
        assert same(*answers, tolerance_of(line)), f"{line.text}\n{describe(*answers)}"


@pytest.fixture(params=["to the reference", "from the reference"])
def starters(request, start_server, start_reference):
    """What starts the server that has the data, and what starts the one that gets it."""
    return (start_server, start_reference) if request.param.startswith("to") else (start_reference, start_server)


@pytest.mark.parametrize("name", ["json", "search"])
def test_the_reference_loads_its_samples_as_we_save_them(start_server, start_reference, tmp_path, name):
    Sample(name).copy_dump(tmp_path)
    server = start_server(dir=tmp_path)
    assert server.client().run("SAVE") == "OK"
    server.stop()
    Sample(name).check(start_reference(dir=tmp_path).client())


@pytest.mark.parametrize("appendonly", ["no", "yes"], ids=["dump", "aof"])
def test_files(starters, tmp_path, appendonly):
    start_source, start_target = starters
    source = start_source("--appendonly", appendonly, "--appendfsync", "always")
    write(source.client())
    assert source.client().run("SAVE") == "OK"
    shutil.copytree(source.dir, tmp_path / "copy")
    target = start_target("--appendonly", appendonly, dir=tmp_path / "copy")
    assert_same_answers(source.client(), target.client())


@pytest.mark.parametrize("way", ["full sync", "stream"])
def test_replication(starters, way):
    source, target = (start(*PROMPT) for start in starters)
    primary, replica = source.client(), target.client()
    # A sync must replace the definitions that the replica had.
    assert replica.run("FT.CREATE", "old", "SCHEMA", "a", "TAG") == "OK"
    if way == "stream":
        follow(replica, source.port)
    write(primary)
    if way == "full sync":
        follow(replica, source.port)
    catch_up(primary, replica)
    assert syncs(primary) == (1, 0)
    assert_same_answers(primary, replica)


def test_dump_and_restore(starters):
    source, target = (start().client() for start in starters)
    write(source)
    Sample("json").set_up(source)
    for key in source.run("KEYS", "*"):
        assert target.run("RESTORE", key, 0, source.run("DUMP", key)) == "OK"
        readers = [["TYPE", key], ["FT.SUGGET", key, "ki", "WITHPAYLOADS"] if key == b"names" else ["JSON.GET", key]]
        if source.run("TYPE", key) != "hash":
            assert target.pipeline(readers) == source.pipeline(readers)
