import assert from "node:assert/strict";
import { afterEach, beforeEach, describe, it } from "node:test";
import { EntityId, Repository, Schema } from "redis-om";
// redis-om is written for version 4 of node-redis.
import { createClient } from "redis4";
import { address, needsSearch } from "./server.js";

const fields = {
  name: { type: "string" },
  note: { type: "text" },
  span: { type: "number", sortable: true },
  rare: { type: "boolean" },
  foods: { type: "string[]" },
  seen: { type: "date" },
  nest: { type: "point" },
};
const rows = [
  ["Red Kite", "Soars over green hills", 180, true, ["worms", "mice"], "2026-05-01", -3.5],
  ["Gull", "Soaring above harbours", 140, false, ["fish"], "2026-05-02", 1.25],
  ["Wren", "Sings in hills, green or not", 15, false, ["worms"], "2026-05-03", -3.25],
];
const birds = rows.map(([name, note, span, rare, foods, day, longitude]) => {
  return { name, note, span, rare, foods, seen: new Date(day), nest: { longitude, latitude: 52 } };
});

for (const dataStructure of ["JSON", "HASH"]) {
  describe(`redis-om, ${dataStructure}`, needsSearch, () => {
    let db;
    let repository;

    const where = (field) => repository.search().where(field);
    const names = async (search) => (await search.sortAsc("span").all()).map((bird) => bird.name);

    beforeEach(async () => {
      db = await createClient({ socket: address }).connect();
      await db.flushAll();
      // redis-om drops its index before creating it, and Redis 8.8 words that error in a way
      // that it does not know. So Redis gets an index to drop, which redkite must not need.
      if (!(await db.info("server")).includes("redkite")) {
        await db.ft.create("bird:index", { unused: "TAG" });
      }
      repository = new Repository(new Schema("bird", fields, { dataStructure }), db);
      await repository.createIndex();
      for (const bird of birds) await repository.save(bird);
    });
    afterEach(() => db.quit());

    it("fetches, changes and removes an entity", async () => {
      const id = await where("name").equals("Red Kite").firstId();
      const kite = await repository.fetch(id);
      assert.deepEqual(Object.fromEntries(Object.entries(kite)), birds[0]);

      await repository.save({ ...kite, span: 1 });
      assert.equal((await repository.search().min("span"))[EntityId], id);
      await repository.remove(id);
      assert.equal(await repository.search().count(), 2);
    });

    it("searches text", async () => {
      const fuzzy = { fuzzyMatching: true };

      assert.deepEqual(await names(where("note").matches("soar")), ["Gull", "Red Kite"]);
      assert.deepEqual(await names(where("note").matchesExactly("green hills")), ["Red Kite"]);
      assert.deepEqual(await names(where("note").matches("harbors", fuzzy)), ["Gull"]);
    });

    it("searches the other kinds of field", async () => {
      const nearby = (circle) => circle.origin(-3.5, 52).radius(30).km;

      assert.deepEqual(await names(where("span").between(15, 140)), ["Wren", "Gull"]);
      assert.deepEqual(await names(where("rare").true()), ["Red Kite"]);
      assert.deepEqual(await names(where("foods").containsOneOf("mice", "fish")), [
        "Gull",
        "Red Kite",
      ]);
      assert.deepEqual(await names(where("seen").after("2026-05-02")), ["Wren"]);
      assert.deepEqual(await names(where("nest").inRadius(nearby)), ["Wren", "Red Kite"]);
    });

    it("combines conditions", async () => {
      const search = where("foods").contains("worms").and("rare").not.true().or("span").eq(140);

      assert.deepEqual(await names(search), ["Wren", "Gull"]);
    });

    it("drops the index", async () => {
      await repository.dropIndex();

      assert.deepEqual(await db.ft._list(), []);
    });
  });
}
