import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { afterEach, beforeEach, describe, it } from "node:test";
import { FlowProducer, Queue, QueueEvents, Worker } from "bullmq";
import { address, range } from "./server.js";

for (const protocol of [2, 3]) {
  describe(`BullMQ, RESP${protocol}`, () => {
    const options = { connection: protocol === 2 ? { ...address, protocol } : address };
    let opened;
    let queue;
    let events;

    const closeLater = (thing) => {
      opened.push(thing);
      return thing;
    };
    const startWorker = (work) => closeLater(new Worker(queue.name, work, options));
    const result = (job) => job.waitUntilFinished(events, 20000);

    beforeEach(async () => {
      opened = [];
      queue = closeLater(new Queue(randomUUID(), options));
      events = closeLater(new QueueEvents(queue.name, { ...options, lastEventId: "0" }));
      await events.waitUntilReady();
    });
    afterEach(() => Promise.all(opened.map((thing) => thing.close())));

    it("runs each job once across workers", async () => {
      const started = [];
      for (const _ of range(3)) {
        startWorker(async ({ data }) => {
          started.push(data.n);
          return data.n ** 2;
        });
      }
      const jobs = await queue.addBulk(range(100).map((n) => ({ name: "square", data: { n } })));

      for (const job of jobs) {
        assert.equal(await result(job), job.data.n ** 2);
      }
      assert.equal(started.length, 100);
      assert.equal(await queue.getCompletedCount(), 100);
    });

    it("honours priorities, delays and duplicate ids", async () => {
      await queue.add("low", {}, { priority: 9, jobId: "once" });
      await queue.add("duplicate", {}, { jobId: "once" });
      await queue.add("high", {}, { priority: 1 });
      const late = await queue.add("late", {}, { priority: 10, delay: 100 });
      const names = [];
      startWorker(async (job) => names.push(job.name));

      await result(late);
      assert.deepEqual(names, ["high", "low", "late"]);
      assert.ok(Date.now() >= late.timestamp + 100);
    });

    it("retries a job and then records its failure", async () => {
      startWorker((job) => Promise.reject(new Error(`attempt ${job.attemptsStarted}`)));
      const job = await queue.add("doomed", {}, { attempts: 3, backoff: 10 });

      await assert.rejects(result(job), /attempt 3/);
      assert.equal(await queue.getFailedCount(), 1);
    });

    it("runs a parent after its children", async () => {
      startWorker(async (job) => job.data?.n ?? Object.values(await job.getChildrenValues()));
      const queueName = queue.name;
      const children = [1, 2, 3].map((n) => ({ name: "child", queueName, data: { n } }));
      const flows = closeLater(new FlowProducer(options));

      const { job } = await flows.add({ name: "parent", queueName, children });
      assert.deepEqual((await result(job)).sort(), [1, 2, 3]);
    });
  });
}
