import assert from "node:assert/strict";
import { once } from "node:events";
import { afterEach, beforeEach, describe, it } from "node:test";
import Redis from "ioredis";
import { address, range } from "./server.js";

for (const protocol of [2, 3]) {
  describe(`ioredis, RESP${protocol}`, () => {
    let db;
    let other;

    beforeEach(async () => {
      db = new Redis(protocol === 2 ? { ...address, protocol } : address);
      other = db.duplicate();
      await db.flushall();
    });
    afterEach(() => Promise.all([db.quit(), other.quit()]));

    it("speaks the chosen protocol", async () => {
      assert.match(await db.client("INFO"), new RegExp(` resp=${protocol} .*lib-name=ioredis`));
    });

    it("decodes each kind of reply", async () => {
      await db.hset("hash", { name: "红鸢" });
      await db.zadd("scores", 1.5, "a");

      assert.deepEqual(await db.hgetall("hash"), { name: "红鸢" });
      assert.equal(await db.zscore("scores", "a"), "1.5");
      assert.equal(await db.blpop("absent", 0.01), null);
      await assert.rejects(db.incr("hash"), /WRONGTYPE/);
    });

    it("scans what a pipeline wrote", async () => {
      const keys = range(2000).map((n) => `key:${n}`);
      await db.pipeline(keys.map((key) => ["set", key, "value"])).exec();

      const pages = await db.scanStream({ match: "key:*" }).toArray();
      assert.deepEqual(new Set(pages.flat()), new Set(keys));
    });

    it("abandons a transaction when a watched key changes", async () => {
      await db.watch("count");
      await other.incr("count");

      assert.equal(await db.multi().incr("count").exec(), null);
      assert.deepEqual(await db.multi().incr("count").exec(), [[null, 2]]);
    });

    it("sends a script again after a flush", async () => {
      db.defineCommand("bump", { numberOfKeys: 1, lua: "return redis.call('INCR', KEYS[1])" });

      assert.equal(await db.bump("count"), 1);
      await db.script("FLUSH");
      assert.equal(await db.bump("count"), 2);
    });

    it("hears a pattern", async () => {
      await other.psubscribe("news.*");
      const heard = once(other, "pmessage");

      assert.equal(await db.publish("news.uk", "rain"), 1);
      assert.deepEqual(await heard, ["news.*", "news.uk", "rain"]);
    });
  });
}
