import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Cluster } from "ioredis";
import { range } from "./server.js";

async function connect(t, port) {
  const db = new Cluster([{ host: "127.0.0.1", port: Number(port) }]);
  t.after(() => db.disconnect());
  await once(db, "ready");
  return db;
}

const onPrimaries = (db, action) => Promise.all(db.nodes("master").map(action));

async function connectToEmpty(t, port) {
  const db = await connect(t, port);
  await onPrimaries(db, (node) => node.flushall());
  return db;
}

/** Resolves when it is over. The drills are in tests/support/drills.py. */
async function drill(name) {
  assert.ok((await fetch(`${process.env.DRILLS_URL}/${name}`)).ok, name);
}

for (const cluster of ["SINGLE_NODE", "SIX_NODES"]) {
  describe(`ioredis, ${cluster}`, () => {
    const port = process.env[`${cluster}_PORT`];

    it("spreads keys and finds them again", async (t) => {
      const db = await connectToEmpty(t, port);
      const keys = range(200).map((n) => `key:${n}`);
      await Promise.all(keys.map((key) => db.set(key, key)));

      assert.deepEqual(await Promise.all(keys.map((key) => db.get(key))), keys);
      const pages = await onPrimaries(db, (node) => node.scanStream().toArray());
      assert.deepEqual(new Set(pages.flat(2)), new Set(keys));
    });

    it("runs transactions and scripts within a slot", async (t) => {
      const db = await connectToEmpty(t, port);
      const lua = "return redis.call('LMOVE', KEYS[1], KEYS[2], 'LEFT', 'LEFT')";
      db.defineCommand("sell", { numberOfKeys: 2, lua });

      const replies = await db.multi().incr("{cart}:total").rpush("{cart}:items", "kite").exec();
      assert.deepEqual(replies, [
        [null, 1],
        [null, 1],
      ]);
      assert.equal(await db.sell("{cart}:items", "{cart}:sold"), "kite");
      assert.deepEqual(await db.blpop("{cart}:sold", 20), ["{cart}:sold", "kite"]);
      await assert.rejects(db.mget("a", "b"), /CROSSSLOT/);
    });

    it("hears plain and sharded channels", async (t) => {
      const db = await connect(t, port);
      const seed = { host: "127.0.0.1", port: Number(port) };
      const listener = new Cluster([seed], { shardedSubscribers: true });
      t.after(() => listener.disconnect());
      await once(listener, "ready");
      await listener.subscribe("news");
      await listener.ssubscribe("orders");
      const heard = Promise.all([once(listener, "message"), once(listener, "smessage")]);

      await db.publish("news", "rain");
      await db.spublish("orders", "seven");
      const messages = (await heard).map(([channel, text]) => `${channel}: ${text}`);
      assert.deepEqual(messages, ["news: rain", "orders: seven"]);
    });
  });
}

it("ioredis carries on through a reshard, a failover and a crash", async (t) => {
  const db = await connectToEmpty(t, process.env.SIX_NODES_PORT);
  const counters = range(12).map((n) => `counter:${n}`);
  let rounds = 0;
  const count = async () => {
    const counts = await Promise.all(counters.map((key) => db.incr(key)));
    rounds += 1;
    assert.deepEqual(new Set(counts), new Set([rounds]));
  };

  await count();
  for (const name of ["begin_reshard", "finish_reshard", "fail_over/counter:0"]) {
    let isOver = false;
    const finished = drill(name).finally(() => {
      isOver = true;
    });
    while (!isOver) {
      await Promise.all([count(), sleep(5)]);
    }
    await finished;
    await count();
  }

  await drill("crash/counter:0");
  await count();
  await drill("restart");
});
