// For bench/applications.py: jobs are added one by one, while two workers take them.
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { address, range } from "./server.js";

const JOBS = 10000;
const options = { connection: address };
const redis = new Redis(address);
const queue = new Queue("mail", options);
const workers = range(2).map(
  () => new Worker("mail", async ({ data }) => data.to, { ...options, concurrency: 10 }),
);

async function runJobs(count) {
  let left = count;
  const finished = new Promise((resolve) => {
    for (const worker of workers) {
      worker.removeAllListeners("completed").on("completed", () => --left === 0 && resolve());
    }
  });
  const produce = async () => {
    for (const n of range(count / 10)) {
      const letter = { to: `user${n}@example.com`, text: "Your order is on its way. ".repeat(12) };
      await queue.add("send", letter, { removeOnComplete: 1000 });
    }
  };
  await Promise.all([finished, ...range(10).map(produce)]);
}

await runJobs(2000);
await redis.rpush("marks", 0);
await runJobs(JOBS);
await redis.rpush("marks", JOBS);
await Promise.all([redis.quit(), queue.close(), ...workers.map((worker) => worker.close())]);
