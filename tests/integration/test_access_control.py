"""Users in conf files and ACL files, and where passwords must not go."""

import pytest

from support.resp import Error

SECRET = "hunter2"
ODD_RULES = ["on", f">{SECRET}", '~quote"d', "%R~it's", "~back\\slash", "&#*", "+@read", "-get", "(~a(b", "+set)"]


def write(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


def logged_in(server, *credentials):
    client = server.client()
    assert client.run("AUTH", *credentials) == "OK"
    return client


def test_users_and_renamed_commands_of_a_conf_file(start_server, tmp_path):
    text = (
        "user reader on >reading ~cache:* +@read -keys (+set ~locks:*)\n"
        "user retired off >old\n"
        'requirepass "open sesame#1"\n'
        'rename-command FLUSHALL ""\n'
        "rename-command KEYS list-keys\n"
    )
    server = start_server(config=write(tmp_path, "redis.conf", text))
    reader, admin = logged_in(server, "reader", "reading"), logged_in(server, "open sesame#1")
    assert reader.run("SET", "locks:1", "v") == "OK"
    assert reader.run("GET", "locks:1").startswith("NOPERM")
    assert reader.run("LIST-KEYS", "*").startswith("NOPERM")
    assert admin.run("LIST-KEYS", "*") == [b"locks:1"]
    assert admin.run("FLUSHALL").startswith("ERR unknown command")
    assert server.client().run("AUTH", "retired", "old").startswith("WRONGPASS")


def test_a_default_user_line_overrides_requirepass_and_the_log_says_so(start_server, tmp_path):
    server = start_server(config=write(tmp_path, "redis.conf", "user default on >new +ping\nrequirepass old\n"))
    assert server.client().run("AUTH", "old").startswith("WRONGPASS")
    assert logged_in(server, "new").run("GET", "k").startswith("NOPERM")
    assert "requirepass has no effect" in server.log()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user u on\nuser u off\n", "redis.conf:2: Duplicate user 'u'"),
        ("user u +nosuch\n", "redis.conf:1: Error in applying operation '+nosuch'"),
        (f"user u on >my {SECRET}\n", "redis.conf:1: Error in applying operation 3"),
        (f"user u <{SECRET}\n", "redis.conf:1: Error in applying operation 1"),
        (f"user u (>{SECRET}\n", "redis.conf:1: Unmatched parenthesis"),
        ("aclfile users.acl\nuser u on\n", "redis.conf:2: `user` lines cannot be combined with `aclfile`"),
        ("aclfile absent.acl\n", "absent.acl': No such file"),
        (f"rename-command nosuch {SECRET}\n", "redis.conf:1: rename-command cannot rename 'nosuch'"),
        ("rename-command get set\n", "its new name is taken"),
    ],
)
def test_a_faulty_line_stops_the_start(start_server, tmp_path, text, message):
    server = start_server(config=write(tmp_path, "redis.conf", text), wait=False)
    assert server.wait() == 1
    assert message in server.log()
    assert SECRET not in server.log()


@pytest.mark.parametrize("conf", ["", "aclfile users.acl\n"])
def test_saved_users_come_back_as_they_were(start_server, tmp_path, conf):
    write(tmp_path, "users.acl", "")
    server = start_server(config=write(tmp_path, "redis.conf", conf), dir=tmp_path)
    client = server.client()
    assert client.run("ACL", "SETUSER", "o'brien", *ODD_RULES) == "OK"
    users = client.run("ACL", "LIST")
    assert client.run("CONFIG", "REWRITE") == "OK"
    assert (client.run("ACL", "SAVE") == "OK") == bool(conf)

    client = server.restart().client()

    assert client.run("ACL", "LIST") == users
    logged_in(server, "o'brien", SECRET)
    assert client.run("CLIENT", "KILL", "USER", "o'brien") == 1
    assert not any(SECRET in (tmp_path / name).read_text() for name in ("redis.conf", "users.acl"))


def test_requirepass_can_be_added_to_a_rewritten_file(start_server, tmp_path):
    conf = write(tmp_path, "redis.conf", "")
    server = start_server(config=conf)
    assert server.client().run("CONFIG", "REWRITE") == "OK"
    conf.write_text(f"{conf.read_text()}requirepass {SECRET}\n")
    assert server.restart().client().run("PING").startswith("NOAUTH")


def test_acl_load_takes_all_of_a_file_or_none(start_server, tmp_path):
    text = "\ufeff# Saved on Windows.\r\nUSER kept on nopass\t+ping\r\n\r\n  user  dropped on nopass +ping"
    path = write(tmp_path, "users.acl", text)
    server = start_server("--aclfile", path, "--requirepass", SECRET)
    assert server.client().run("PING").startswith("NOAUTH")
    admin, kept, dropped = logged_in(server, SECRET), logged_in(server, "kept", ""), logged_in(server, "dropped", "")

    path.write_text("user kept on nopass +echo\nnonsense\n")
    assert "users.acl:2" in admin.run("ACL", "LOAD")
    assert kept.run("PING") == dropped.run("PING") == "PONG"

    path.write_text("user kept on nopass +echo\n")
    assert admin.run("ACL", "LOAD") == "OK"
    assert kept.run("PING").startswith("NOPERM")
    assert kept.run("ECHO", "hi") == b"hi"
    assert dropped.is_closed()


def test_no_password_reaches_a_log(start_server):
    server = start_server("--requirepass", SECRET, "--loglevel", "debug", "--slowlog-log-slower-than", 0)
    client, monitor = logged_in(server, SECRET), logged_in(server, SECRET)
    monitor.run("MONITOR")
    commands = [
        ("AUTH", "nobody", SECRET),
        ("HELLO", 2, "AUTH", "default", SECRET),
        ("ACL", "SETUSER", "u", f">{SECRET}"),
        ("ACL", "DRYRUN", "u", "AUTH", SECRET),
        ("CONFIG", "SET", "requirepass", f"{SECRET}!"),
        ("ECHO", "the end"),
    ]
    assert [isinstance(reply, Error) for reply in client.pipeline(commands)] == [True] + [False] * 5
    monitored = [monitor.read()]
    while "the end" not in monitored[-1]:
        monitored.append(monitor.read())
    assert SECRET not in str([monitored, client.run("SLOWLOG", "GET", -1), client.run("ACL", "LOG"), server.log()])


def test_the_aof_outlives_a_renaming(start_server):
    server = start_server("--appendonly", "yes", "--rename-command", "set", "put", "--requirepass", SECRET)
    assert logged_in(server, SECRET).run("PUT", "k", "v") == "OK"
    server.restart("--appendonly", "yes", "--rename-command", "set", "", "--user", "default", "on", "nopass", "+keys")
    assert server.client().run("KEYS", "*") == [b"k"]
