"""/metrics. tests/console/test_prometheus.py tries it on Prometheus's own tools."""

from support.wait import wait_until
from support.web import basic


def test_info_appears_under_the_exporters_names(start_site):
    site = start_site("--maxmemory", "100mb")
    client = site.server.client()
    client.pipeline([("SET", "a", 1, "EX", 1000), ("SET", "b", 1), ("GET", "a"), ("GET", "c"), ("LPOP", "a")])
    client.run("LOCK.ACQUIRE", "lock", "me", 60000)
    metrics = site.metrics()
    assert metrics.value("redis_up") == 1
    assert metrics.value("redis_memory_max_bytes") == metrics.value("redis_config_maxmemory") == 100 << 20
    assert metrics.value("redis_keyspace_hits_total") == metrics.value("redis_keyspace_misses_total") == 1
    assert metrics.value("redis_commands_total", cmd="set") == 2
    assert metrics.value("redis_commands_failed_calls_total", cmd="lpop") == 1
    assert metrics.value("redis_errors_total", err="WRONGTYPE") == 1
    assert metrics.value("redis_db_keys", db="db0") == 3
    assert metrics.value("redis_db_keys_expiring", db="db0") == 2
    assert metrics.value("redis_db_keys", db="db15") == 0
    assert metrics.value("redis_rdb_last_bgsave_status") == 1
    assert metrics.value("redis_instance_info", role="master", tcp_port=str(site.server.port)) == 1
    assert metrics.value("redkite_lock_grants_total") == 1
    assert not [name for name, _, _ in metrics.samples if "distrib" in name]
    assert metrics.label_values("db") == {f"db{number}" for number in range(16)}
    assert list(client.info("errorstats")) == ["errorstat_WRONGTYPE"]


def test_both_ends_of_replication_are_described(start_site):
    primary = start_site()
    replica = start_site("--replicaof", "127.0.0.1", primary.server.port)
    wait_until(lambda: replica.metrics().value("redis_master_link_up", master_port=str(primary.server.port)) == 1)
    assert primary.metrics().value("redis_connected_slave_lag_seconds", slave_port=str(replica.server.port)) >= 0


def test_a_scraper_needs_only_info(start_site):
    site = start_site("--user", "scraper", "on", ">secret", "+info")
    assert site.metrics(**basic("scraper", "secret")).value("redis_up") == 1
    assert site.server.client().run("ACL", "LOG") == []


def test_a_scraper_sees_only_the_families_that_it_may_read(start_site):
    site = start_site("--user", "shop", "on", ">secret", "+info", "+cache.stats", "%R~shop:*")
    client = site.server.client()
    for prefix in (b"shop", b'se"cret\n', b"\xff"):
        client.pipeline(("SET", b"%s:%d" % (prefix, number), "v") for number in range(100))
    families = {"shop:*", 'se"cret\n:*', r'"\xff:*"'}
    wait_until(lambda: site.metrics().label_values("family") >= families)
    assert site.metrics(**basic("shop", "secret")).label_values("family") == {"shop:*"}
    wait_until(lambda: site.metrics().value("redkite_family_keys", family="shop:*") == 100)
