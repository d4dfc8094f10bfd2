"""Uses every screen of the console in Chromium."""

import re

from playwright.sync_api import expect

from support import resp
from support.cluster import key_in, share
from support.server import free_port
from support.wait import wait_until
from support.web import Site

MARKUP = "<img src=x onerror=alert(1)>"
# Each key, and how the page shows it.
HOSTILE_KEYS = {
    MARKUP.encode(): MARKUP,
    b"'\"><script>alert(1)</script>&amp;#?=+%": "'\"><script>alert(1)</script>&amp;#?=+%",
    b"\xff\x00\r\n": r'"\xff\x00\r\n"',
    "gpj.\u202eexe".encode(): r'"gpj.\xe2\x80\xaeexe"',
    "商品".encode(): "商品",
    b"__proto__": "__proto__",
    b"": '""',
}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_key(page, shown):
    page.locator(".key-list .name").get_by_text(shown, exact=True).click()
    expect(page.locator(".key-view h2")).to_have_text(shown)
    expect(page.locator(".key-view .facts")).to_be_visible()
    return page.locator(".key-view")


def type_command(page, line):
    page.get_by_label("Command", exact=True).fill(line)
    page.keyboard.press("Enter")
    return page.locator(".transcript > div").last.locator("div")


def store_family(client, prefix, count, *options):
    client.pipeline(("SET", f"{prefix}:{number}", "v", *options) for number in range(count))


def test_overview_shows_live_figures_and_findings(page, site, client):
    page.goto(site.url)
    expect(page.get_by_text("Nothing is wrong.")).to_be_visible()
    store_family(client, "shop", 10)
    hit_rate = page.locator(".card", has_text="Hit rate").locator(".headline strong")
    wait_until(lambda: client.run("MGET", "shop:1", "shop:2", "shop:3", "shop:11") and hit_rate.inner_text() == "75%")
    expect(page.locator("canvas")).to_have_count(4)

    numbers = iter(range(10**9))

    def has_finding():
        client.pipeline(("GET", f"{MARKUP}:{next(numbers)}") for _ in range(2000))
        return page.locator(".finding").count()

    wait_until(has_finding, timeout=60)
    expect(page.locator(".finding", has_text="never exist")).to_contain_text(f"{MARKUP}:*")
    site.server.stop()
    expect(page.get_by_role("alert")).to_have_text([re.compile("does not answer")])
    expect(page.locator(".finding")).to_have_count(0)


def test_families_are_sorted_plotted_and_cleared(page, site, client):
    page.goto(f"{site.url}/#families")
    expect(page.get_by_text("No key falls due")).to_be_visible()
    store_family(client, MARKUP, 600, "EX", 600)
    store_family(client, "shop", 300)
    client.run("LOCK.ACQUIRE", f"{MARKUP}:1000", "me", 600_000)
    client.pipeline(("GET", f"shop:{number % 400}") for number in range(5000))
    first_row = page.locator("tbody tr").first
    expect(first_row).to_contain_text(f"{MARKUP}:*")
    expect(page.locator("canvas")).to_have_count(2)
    button(page, "Hits").press("Enter")
    expect(first_row).to_contain_text("shop:*")
    expect(button(page, "Hits")).to_be_focused()
    page.get_by_label("How far to look ahead").select_option(label="Next minute")
    expect(page.get_by_text("No key falls due")).to_be_visible()

    page.get_by_role("link", name=f"{MARKUP}:*").click()
    button(page, "Clear family…").click()
    page.keyboard.press("Enter")  # Cancel has the focus.
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert client.run("DBSIZE") == 901
    button(page, "Clear family…").click()
    button(page, "Clear family").click()
    expect(page.locator(".key-list li")).to_have_text([re.compile("1000.*lock")])
    assert client.run("DBSIZE") == 301


def test_the_last_minute_shows_a_drop_that_the_totals_hide(page, site, client):
    store_family(client, "shop", 100)
    client.pipeline(("GET", "shop:1") for _ in range(999))
    page.goto(f"{site.url}/#families")
    hit_rate = page.locator("tbody tr", has_text="shop:*").locator("td").nth(6)
    expect(hit_rate).to_have_text("100%")
    client.run("GET", "shop:100")
    expect(hit_rate).to_have_text("99.9%")
    page.get_by_label("Period").select_option(label="Last minute")
    expect(hit_rate).to_have_text("0%")


def test_hostile_keys_stay_text_and_keep_their_bytes(page, site, client):
    client.pipeline(("SET", key, MARKUP) for key in HOSTILE_KEYS)
    page.goto(f"{site.url}/#keys")
    for key, shown in HOSTILE_KEYS.items():
        expect(open_key(page, shown).locator("pre")).to_have_text(MARKUP)
        if b"%" in key or b"\xff" in key:
            page.reload()  # The address holds the key.
        button(page, "Delete key…").click()
        button(page, "Delete").click()
        expect(page.get_by_text("Choose a key")).to_be_visible()
        assert client.run("EXISTS", key) == 0
    expect(page.get_by_text("No keys here")).to_be_visible()


def test_every_type_is_shown(page, site, client):
    client.pipeline([
        ("SET", "json", '{"id":12345678901234567890,"tags":["a, b",{}]}'),
        ("SET", "binary", b"\xac\xed\x00\x05<b>"),
        ("SET", "large", "é" * 200_000),
        ("HSET", "hash", MARKUP, b"\xff"),
        ("RPUSH", "list", *(f"item {number}" for number in range(60))),
        ("SADD", "set", "member"),
        ("ZADD", "zset", 1.5, "first", "inf", "last"),
        ("XADD", "stream", "7-1", "field", "x" * 100 + "end"),
    ])  # fmt: skip
    page.goto(f"{site.url}/#keys")
    laid_out = '{\n  "id": 12345678901234567890,\n  "tags": [\n    "a, b",\n    {}\n  ]\n}'
    assert open_key(page, "json").locator("pre").text_content() == laid_out
    expect(open_key(page, "binary").locator("pre")).to_have_text("0000 ac ed 00 05 3c 62 3e ....<b>")
    expect(open_key(page, "large")).to_contain_text("Text, 400,000 bytes. Only the start")
    expect(open_key(page, "hash").locator("td")).to_have_text([MARKUP, r'"\xff"'])
    expect(open_key(page, "set").locator("td")).to_have_text(["member"])
    expect(open_key(page, "zset").locator("td")).to_have_text(["first", "1.5", "last", "inf"])
    open_key(page, "stream").locator("summary").click()
    expect(page.locator(".key-view pre")).to_contain_text("xend")
    expect(open_key(page, "list").locator("tbody tr")).to_have_count(50)
    button(page, "Show more").click()
    expect(page.locator(".key-view td").last).to_have_text("item 59")


def test_a_json_document_is_shown(page, site, client):
    client.run("JSON.SET", "document", "$", '{"id":12345678901234567890,"html":["<b>é"]}')
    client.run("JSON.SET", "huge", "$", f'"{"x" * 300_000}"')
    page.goto(f"{site.url}/#keys")
    laid_out = '{\n  "id": 12345678901234567890,\n  "html": [\n    "<b>é"\n  ]\n}'
    assert open_key(page, "document").locator("pre").text_content() == laid_out
    expect(open_key(page, "huge")).to_contain_text("too large to show")


def test_a_vector_set_is_shown(page, site, client):
    client.pipeline(("VADD", "vectors", "VALUES", 2, 1, number, f"é{number:02}") for number in range(60))
    page.goto(f"{site.url}/#keys")
    expect(open_key(page, "vectors")).to_contain_text("60 elements")
    page.locator(".key-view").get_by_role("button", name="Show more").click()
    expect(page.locator(".key-view td").last).to_have_text("é59")


def test_a_string_and_its_ttl_are_edited(page, site, client):
    client.pipeline([("SELECT", 3), ("SET", "a:1", "old", "EX", 5000), ("SET", "a:2", b"\r\n\xff"), ("SET", "b", 1)])
    page.goto(f"{site.url}/#keys")
    page.get_by_label("Database").select_option("3")
    expect(page.locator(".key-list li")).to_have_count(3)
    page.get_by_label("Pattern").fill("a:*")
    page.keyboard.press("Enter")
    expect(page.locator(".key-list li")).to_have_count(2)

    def save(text):
        page.locator("textarea").fill(text)
        button(page, "Save").click()

    view = open_key(page, "a:1")
    button(page, "Edit value").click()
    save("né")
    expect(view.locator("pre")).to_have_text("né")
    assert client.run("GET", "a:1") == "né".encode()
    assert client.run("TTL", "a:1") > 4000
    for typed, fact, ttls in (("", "never expires", [-1]), ("7200", "expires in 2 h", range(7000, 7201))):
        page.get_by_label("TTL in seconds").fill(typed)
        button(page, "Set TTL").click()
        expect(view.locator(".facts")).to_contain_text(fact)
        assert client.run("TTL", "a:1") in ttls

    button(page, "Edit value").click()
    client.run("SET", "a:1", "theirs")
    save("ours")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    assert client.run("GET", "a:1") == b"theirs"

    page.locator(".key-list button").first.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(view.locator("pre")).to_contain_text("0d 0a ff")
    button(page, "Edit value").click()
    expect(page.locator("textarea")).to_have_value(r'"\r\n\xff"')
    save(r'"\r\n\xfe"')
    expect(view.locator("pre")).to_contain_text("0d 0a fe")


def test_a_lock_is_released_by_force(page, site, client):
    for _ in range(2):
        client.run("LOCK.ACQUIRE", MARKUP, "stuck-worker", 600_000, "REENTRANT")
    waiter = site.server.client()
    waiter.send("LOCK.ACQUIRE", MARKUP, "next-worker", 600_000, "WAIT", 0)
    page.goto(f"{site.url}/#locks")
    expect(page.locator("tbody tr")).to_contain_text(re.compile("onerror.*stuck-worker.*next-worker"))
    button(page, "Release…").click()
    button(page, "Release").click()
    expect(page.get_by_text("Released the lock.")).to_be_visible()
    assert waiter.reply() > 0
    assert resp.as_dict(client.run("LOCK.INFO", MARKUP))[b"owner"] == b"next-worker"


def test_a_link_to_a_lock_that_is_a_string_opens_the_key(page, site, client):
    client.run("SET", "guard:7", "dead-worker", "NX")
    page.goto(f"{site.url}/#locks?key=guard:7&db=0")
    expect(page.locator(".key-view pre")).to_have_text("dead-worker")


def test_clients_and_slow_commands_are_listed(page, site, client):
    client.run("CLIENT", "SETNAME", "<b>worker</b>")
    threshold = ("CONFIG", "SET", "slowlog-log-slower-than")
    client.pipeline([(*threshold, 0), ("GET", MARKUP), (*threshold, -1)])
    page.goto(f"{site.url}/#clients")
    expect(page.locator(".card", has_text="Connected clients").locator("tbody")).to_contain_text("<b>worker</b>")
    expect(page.locator(".card", has_text="Slow commands").locator("tbody")).to_contain_text(f"GET {MARKUP}")


def test_the_command_line(page, site, client):
    page.goto(f"{site.url}/#command-line")
    for line, answer in [
        ("select 1", "OK"),
        (rf'SET "a b\xff" "{MARKUP}"', "OK"),
        ("MULTI", "OK"),
        (r'GET "a b\xff"', "QUEUED"),
        ("INCRBY n 9007199254740993", "QUEUED"),
        ("EXEC", f'1) "{MARKUP}" 2) 9007199254740993'),
        ('GET "open', re.compile("A quote is left open")),
        ("SUBSCRIBE news", re.compile("needs a connection that lasts")),
        ("client reply off", re.compile("CLIENT REPLY needs a connection that lasts")),
        ("LOCK.ACQUIRE job me 1000 KEEPALIVE 9000", re.compile("^KEEPALIVE needs a connection")),
        ("LPOP n", re.compile("WRONGTYPE")),
    ]:
        expect(type_command(page, line)).to_have_text(answer)
    page.keyboard.press("ArrowUp")
    expect(page.get_by_label("Command", exact=True)).to_have_value("LPOP n")
    assert client.pipeline([("SELECT", 1), ("GET", b"a b\xff")])[1] == MARKUP.encode()

    answer = type_command(page, "BLPOP jobs 0")
    wait_until(lambda: client.info()["blocked_clients"] == "1")
    page.keyboard.press("Escape")
    expect(answer).to_have_text("Stopped waiting.")
    wait_until(lambda: client.info()["blocked_clients"] == "0")


def test_a_command_does_not_run_in_another_database_when_its_own_is_refused(page, site, client):
    client.run("SET", "kept", "v")
    page.goto(f"{site.url}/#command-line")
    expect(type_command(page, "SELECT 1")).to_have_text("OK")
    client.run("ACL", "SETUSER", "default", "db=0")
    expect(type_command(page, "FLUSHDB")).to_contain_text("NOPERM")
    expect(type_command(page, "SELECT 0")).to_have_text("OK")
    expect(type_command(page, "GET kept")).to_have_text('"v"')


def test_a_user_signs_in_and_sees_only_their_own_keys(page, site, client):
    client.run("CONFIG", "SET", "slowlog-log-slower-than", 0)
    for prefix in ("shop", "secret"):
        store_family(client, prefix, 40)
        client.run("LOCK.ACQUIRE", f"{prefix}:100", "me", 600_000)
    client.run("CONFIG", "SET", "slowlog-log-slower-than", -1)
    client.run("ACL", "SETUSER", "shop", "on", ">pä:ss", "~shop:*", "+@all", "-client")
    client.run("CONFIG", "SET", "requirepass", "other")
    page.goto(site.url)
    page.get_by_label("User").fill("shop")
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("password is wrong")
    page.get_by_label("Password").fill("pä:ss")
    page.keyboard.press("Enter")
    for screen, shown in (("Families", "shop:*"), ("Keys", "41 keys"), ("Locks", "shop:100"), ("Clients", "SET")):
        page.get_by_role("link", name=screen).click()
        expect(page.get_by_role("main")).to_contain_text(shown)
        assert "secret" not in page.content()
    expect(page.get_by_role("alert")).to_contain_text("Your user may not do this")
    button(page, "Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_every_screen_fits_a_narrow_dark_window(page, site, client):
    store_family(client, "long" * 10, 50, "EX", 600)
    client.run("LOCK.ACQUIRE", "lock" * 100, "owner" * 100, 600_000)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(site.url)
    page.get_by_label("Theme").select_option("dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 21, 23)")
    screens = {"Overview": ".headline strong", "Families": "td", "Keys": "li", "Locks": "td", "Clients": "td"}
    for screen, content in {**screens, "Command line": "input"}.items():
        page.get_by_role("link", name=screen).press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(screen)
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, screen


def test_a_cluster_node_names_itself_and_explains_a_redirect(page, start_cluster):
    ours, theirs = start_cluster(primaries=2).nodes
    port = free_port()
    ours.must("CONFIG", "SET", "http-port", port)
    own_key, foreign_key = key_in(share(0, 2)), key_in(share(1, 2))
    ours.must("SET", own_key, "here")
    page.goto(f"http://127.0.0.1:{port}/#keys")
    expect(page.locator("#identity")).to_contain_text(re.compile(f"{ours.id[:8]}.*Primary of 8,192 slots"))
    expect(open_key(page, own_key).locator("pre")).to_have_text("here")
    page.get_by_role("link", name="Command line").click()
    expect(type_command(page, f"GET {foreign_key}")).to_contain_text(f"the node at 127.0.0.1:{theirs.port} serves")


def test_the_screens_work_on_a_clusters_primary_and_replica(page, start_cluster):
    primary, replica = start_cluster(primaries=1, replicas=1).nodes
    for number in range(50):  # In many slots.
        primary.must("SET", f"shop:{number}", "v")
    primary.must("LOCK.ACQUIRE", "job:1", "worker", 600_000)
    wait_until(lambda: replica.run("DBSIZE") == 51)

    for node, role in ((replica, "Replica"), (primary, "Primary of 16,384 slots")):
        site = Site(node, free_port())
        node.must("CONFIG", "SET", "http-port", site.port)
        assert site.metrics().value("redis_cluster_state") == 1
        page.goto(site.url)
        expect(page.locator("#identity")).to_contain_text(role)
        expect(page.get_by_text("Nothing is wrong.")).to_be_visible()
        page.get_by_role("link", name="Locks").click()
        expect(page.locator("tbody tr")).to_contain_text("worker")
        page.get_by_role("link", name="Families").click()
        page.get_by_role("link", name="shop:*").click()
        expect(open_key(page, "shop:7").locator("pre")).to_have_text("v")

    button(page, "Clear family…").click()
    button(page, "Clear family").click()
    expect(page.get_by_text("No keys here")).to_be_visible()
    page.get_by_role("link", name="Locks").click()
    button(page, "Release…").click()
    button(page, "Release").click()
    expect(page.get_by_text("No lock is held")).to_be_visible()
    assert primary.run("DBSIZE") == 0


def test_a_sparse_array_is_shown_in_pages(page, site, client):
    client.run("ARSET", "array", 0, *(f"item {number}" for number in range(50)))
    client.run("ARSET", "array", 2**64 - 2, MARKUP)
    page.goto(f"{site.url}/#keys")
    expect(open_key(page, "array").locator("tbody tr")).to_have_count(50)
    button(page, "Show more").click()
    expect(page.locator(".key-view tbody tr").last.locator("td")).to_have_text([str(2**64 - 2), MARKUP])


def test_a_sketch_is_described(page, site, client):
    client.run("CMS.INITBYDIM", "views", 37, 4)
    page.goto(f"{site.url}/#keys")
    expect(open_key(page, "views")).to_contain_text("width: 37")


def test_a_time_series_is_shown_newest_first(page, site, client):
    client.pipeline([["TS.ADD", "wind", time, 0.5] for time in range(51)])
    page.goto(f"{site.url}/#keys")
    expect(open_key(page, "wind").locator("tbody tr")).to_have_count(50)
    expect(page.get_by_text("51 samples")).to_be_visible()
    button(page, "Show more").click()
    expect(page.locator(".key-view tbody tr").last.locator("td")).to_have_text(["0", "0.5"])
