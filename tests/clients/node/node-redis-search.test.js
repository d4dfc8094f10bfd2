import assert from "node:assert/strict";
import { afterEach, beforeEach, describe, it } from "node:test";
import { createClient } from "redis";
import { address, needsSearch } from "./server.js";

const birds = {
  kite: { note: "A red kite soars", foods: ["worms", "mice"], span: 180, shape: [0, 0] },
  gull: { note: "Soaring above harbours", foods: ["fish"], span: 140, shape: [1, 0] },
  wren: { note: "Sings in hedges", foods: ["worms"], span: 15, shape: [2, 0] },
};
const vector = (...elements) => Buffer.from(new Float32Array(elements).buffer);
const ids = (reply) => reply.documents.map((document) => document.id);
/** Replies are objects without a prototype, which strict comparison would refuse. */
const plain = (value) => JSON.parse(JSON.stringify(value));

for (const protocol of [2, 3]) {
  describe(`node-redis with JSON and search, RESP${protocol}`, needsSearch, () => {
    let db;

    beforeEach(async () => {
      db = await createClient({ socket: address, ...(protocol === 2 && { RESP: 2 }) }).connect();
      await db.flushAll();
      const shape = { ALGORITHM: "FLAT", TYPE: "FLOAT32", DIM: 2, DISTANCE_METRIC: "L2" };
      const schema = {
        "$.note": { type: "TEXT", AS: "note" },
        "$.foods[*]": { type: "TAG", AS: "food" },
        "$.span": { type: "NUMERIC", AS: "span", SORTABLE: true },
        "$.shape": { type: "VECTOR", AS: "shape", ...shape },
      };
      await db.ft.create("birds", schema, { ON: "JSON" });
      await db.json.mSet(Object.entries(birds).map(([key, value]) => ({ key, path: "$", value })));
    });
    afterEach(() => db.close());

    it("reads and changes a document", async () => {
      assert.deepEqual(await db.json.get("kite"), birds.kite);
      assert.deepEqual(await db.json.arrAppend("kite", "$.foods", "fish"), [3]);
      assert.deepEqual(await db.json.numIncrBy("kite", "$.span", 0.5), [180.5]);
      assert.equal(await db.json.merge("kite", "$", { note: null }), "OK");
      assert.equal(await db.json.del("kite", { path: "$.shape" }), 1);

      assert.deepEqual(await db.json.mGet(["kite", "absent"], "$"), [
        [{ foods: ["worms", "mice", "fish"], span: 180.5 }],
        null,
      ]);
    });

    it("finds whole documents", async () => {
      const reply = await db.ft.search("birds", "soar @food:{worms}");

      assert.equal(reply.total, 1);
      assert.deepEqual(plain(reply.documents), [{ id: "kite", value: birds.kite }]);
    });

    it("sorts and pages", async () => {
      const options = { SORTBY: { BY: "span", DIRECTION: "DESC" }, LIMIT: { from: 1, size: 5 } };

      assert.deepEqual(ids(await db.ft.search("birds", "*", options)), ["gull", "wren"]);
    });

    it("finds nearest neighbours", async () => {
      const options = { PARAMS: { v: vector(3, 0) }, SORTBY: "d", RETURN: ["d"] };
      const reply = await db.ft.search("birds", "*=>[KNN 2 @shape $v AS d]", options);

      assert.deepEqual(plain(reply.documents), [
        { id: "wren", value: { d: "1" } },
        { id: "gull", value: { d: "4" } },
      ]);
    });

    it("aggregates", async () => {
      const STEPS = [
        { type: "FILTER", expression: "@span > 100" },
        { type: "GROUPBY", REDUCE: { type: "AVG", property: "@span", AS: "mean" } },
      ];
      const reply = await db.ft.aggregate("birds", "*", { STEPS });

      assert.deepEqual(plain(reply.results), [{ mean: "160" }]);
    });

    it("follows a cursor", async () => {
      const options = { STEPS: [{ type: "SORTBY", BY: "@span" }], COUNT: 2 };
      const first = await db.ft.aggregateWithCursor("birds", "*", options);
      const rest = await db.ft.cursorRead("birds", first.cursor);

      const spans = [...first.results, ...rest.results].map((row) => row.span);
      assert.deepEqual(spans, ["15", "140", "180"]);
      assert.equal(rest.cursor, 0);
    });

    it("describes and drops an index", async () => {
      const info = await db.ft.info("birds");
      assert.deepEqual([info.index_name, Number(info.num_docs)], ["birds", 3]);
      assert.equal(info.attributes[1].attribute, "food");

      await db.ft.dropIndex("birds", { DD: true });
      assert.deepEqual([await db.ft._list(), await db.dbSize()], [[], 0]);
    });

    it("suggests and checks spelling", async () => {
      await db.ft.sugAdd("names", "kite", 1);
      const [{ suggestions }] = await db.ft.spellCheck("birds", "kitz");

      assert.deepEqual(await db.ft.sugGet("names", "ki"), ["kite"]);
      assert.equal(suggestions[0].suggestion, "kite");
    });
  });
}
