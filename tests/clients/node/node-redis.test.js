import assert from "node:assert/strict";
import { afterEach, beforeEach, describe, it } from "node:test";
import { createClient, WatchError } from "redis";
import { address, range } from "./server.js";

for (const protocol of [2, 3]) {
  describe(`node-redis, RESP${protocol}`, () => {
    let db;
    let other;

    beforeEach(async () => {
      db = await createClient({ socket: address, ...(protocol === 2 && { RESP: 2 }) }).connect();
      other = await db.duplicate().connect();
      await db.flushAll();
    });
    afterEach(() => Promise.all([db.close(), other.close()]));

    it("speaks the chosen protocol", async () => {
      assert.equal((await db.clientInfo()).resp, protocol);
    });

    it("decodes each kind of reply", async () => {
      await db.hSet("hash", { name: "红鸢" });
      await db.zAdd("scores", { value: "a", score: 1.5 });

      assert.deepEqual({ ...(await db.hGetAll("hash")) }, { name: "红鸢" });
      assert.deepEqual(await db.zRangeWithScores("scores", 0, -1), [{ value: "a", score: 1.5 }]);
      assert.equal(await db.blPop("absent", 0.01), null);
      await assert.rejects(db.incr("hash"), /WRONGTYPE/);
    });

    it("keeps pipelined replies in order", async () => {
      const counts = await Promise.all(range(2000).map(() => db.incr("count")));

      assert.deepEqual(counts, range(2001).slice(1));
    });

    it("abandons a transaction when a watched key changes", async () => {
      await db.watch("count");
      await other.incr("count");

      await assert.rejects(db.multi().incr("count").exec(), WatchError);
      assert.deepEqual(await db.multi().incr("count").exec(), [2]);
    });

    it("waits for a stream entry in a group", async () => {
      await db.xGroupCreate("log", "readers", "$", { MKSTREAM: true });
      const read = other.xReadGroup("readers", "one", { key: "log", id: ">" }, { BLOCK: 10000 });
      const id = await db.xAdd("log", "*", { level: "info" });

      const [{ messages }] = await read;
      assert.deepEqual([messages[0].id, messages[0].message.level], [id, "info"]);
      assert.equal(await db.xAck("log", "readers", id), 1);
    });

    it("hears a channel", async () => {
      let listener;
      const heard = new Promise((resolve) => {
        listener = resolve;
      });
      await other.subscribe("news", listener);

      assert.equal(await db.publish("news", "rain"), 1);
      assert.equal(await heard, "rain");
    });
  });
}
