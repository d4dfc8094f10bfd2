// Who holds each lock and who waits for it, with a release by force.

import { databaseField } from "../lib/databases.js";
import { el, fill, linkTo } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { ReplyError, record } from "../lib/resp.js";
import { listKeys, must, runAll, tryAll } from "../lib/server.js";
import { figures, Table } from "../lib/table.js";
import { attempt, button, confirmed, empty, heading, keepFresh, name, toast } from "../lib/widgets.js";

const MOST_LOCKS = 200;
const MOST_STEPS = 20;
const MOST_NAMED = 5;

// The lock that the address names is among them, however many there are.
async function readLocks(wantedKey, options) {
  const keys = new Set(wantedKey === null ? [] : [wantedKey]);
  let cursor = "0";
  for (let step = 0; step < MOST_STEPS && keys.size < MOST_LOCKS; step += 1) {
    const page = await listKeys(["LOCK.LIST", cursor, "COUNT", MOST_LOCKS], options);
    for (const key of page.keys) keys.add(key.name);
    cursor = page.cursor;
    if (cursor === "0") break;
  }
  const replies =
    keys.size > 0
      ? await tryAll(
          Array.from(keys, (key) => ["LOCK.INFO", key]),
          options,
        )
      : [];
  // A key that has become something else since it was listed is no failure.
  const isOtherType = (reply) => reply instanceof ReplyError && reply.code === "WRONGTYPE";
  const isLock = (reply) => reply !== null && !isOtherType(reply);
  const found = Array.from(keys, (key, at) => [key, replies[at]]).filter(([, reply]) => isLock(reply));
  return {
    isComplete: cursor === "0",
    isWantedKeyPlain: wantedKey !== null && isOtherType(replies[0]),
    rows: found.map(([key, reply]) => {
      const { mode, limit, ttl, holders, waiting } = record(must(reply));
      return { key, mode, limit, ttl, holders: holders.map(record), waiting: waiting.map(record) };
    }),
  };
}

function people(all, detail) {
  const person = (each) => el("div", name(each.owner), el("div.muted", detail(each)));
  const unnamed = all.length - MOST_NAMED;
  return [all.slice(0, MOST_NAMED).map(person), unnamed > 0 && el("div.muted", `and ${unnamed} more`)];
}

const describeLock = ({ key, mode, limit }) => [
  name(key),
  el("div.muted", limit ? counted(limit, "permit") : mode),
];

const describeHolder = ({ name: client, address }) => [client, address].filter(Boolean).join(" at ");

// With its token, a release cannot hit a holder who came after the list was read.
async function release({ key, holders }, options) {
  const explanation = [
    name(key),
    " passes to the next in line. Its holder is not told, and may go on with the work that the lock protects.",
  ];
  if (!(await confirmed("Release this lock by force?", explanation, "Release"))) return;
  const releases = holders.flatMap(({ owner, token, holds }) =>
    Array(holds).fill(["LOCK.RELEASE", key, owner, "TOKEN", token]),
  );
  const holdsLeft = await runAll(releases, options);
  toast(holdsLeft.includes(0) ? "Released the lock." : "The lock has changed hands or holds meanwhile.");
}

export function locks(values, signal) {
  const options = { db: Number(values.get("db")), signal };
  const releaseButton = (lock) =>
    button("Release…", () => attempt(() => release(lock, options).then(refresh)), {
      name: `release ${lock.key}`,
      className: "danger",
    });
  const table = new Table(
    [
      { title: "Lock", cell: describeLock, by: (lock) => lock.key },
      { title: "Holders", cell: (lock) => people(lock.holders, describeHolder) },
      figures("Held for", (lock) => lock.holders[0].age, duration),
      figures("Lease left", (lock) => lock.ttl, duration),
      {
        title: "Waiters",
        cell: ({ waiting }) =>
          waiting.length > 0 ? people(waiting, ({ age }) => `for ${duration(age)}`) : "–",
        by: (lock) => -lock.waiting.length,
      },
      { title: "Action", cell: releaseButton },
    ],
    {
      sortedBy: "Held for",
      whenEmpty: empty(
        "No lock is held",
        "Locks taken with LOCK.ACQUIRE appear here, with their holders and waiters.",
      ),
    },
  );
  const note = el("div.status.muted");

  async function refresh() {
    const key = values.get("key");
    const { rows, isComplete, isWantedKeyPlain } = await readLocks(key, options);
    // The doctor also names locks that were made with SET NX. They are released by deleting them.
    if (isWantedKeyPlain) return location.replace(linkTo("keys", { db: options.db, key }));
    table.show(rows);
    fill(
      note,
      !isComplete && `These are ${rows.length} of the locks. LOCK.LIST on the command line finds the rest.`,
    );
  }

  const chooseDatabase = (db) => {
    location.hash = linkTo("locks", { db });
  };
  return [
    el(
      "div.spread",
      heading("Locks", "Who holds each lock, and who is waiting for it."),
      databaseField(options.db, chooseDatabase),
    ),
    keepFresh(signal, refresh),
    el("section.card", table.element, note),
  ];
}
