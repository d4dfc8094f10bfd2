// Requests to the server. Each one is a new client there, so it carries the login and selects its database.

import { bytesOf, fromArray, toArray } from "./bytes.js";
import { decode, encode, ReplyError, record } from "./resp.js";

const CREDENTIALS = "redkite-credentials";

// What the server says of this login: user, reads_all_keys, in_cluster and databases.
export const login = {};
// Only in a cluster: id, address, isReplica and slotCount.
export const node = {};

export const hasPassword = () => sessionStorage.getItem(CREDENTIALS) !== null;
export const forgetPassword = () => sessionStorage.removeItem(CREDENTIALS);

export function rememberPassword(user, password) {
  sessionStorage.setItem(CREDENTIALS, btoa(bytesOf(`${user}:${password}`)));
}

async function request(path, commands, signal) {
  const headers = { "Content-Type": "application/x-resp" };
  if (hasPassword()) headers.Authorization = `Basic ${sessionStorage.getItem(CREDENTIALS)}`;
  const body = commands && toArray(commands.map(encode).join(""));
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal }).catch(
    (error) => {
      throw signal?.aborted ? error : new Error("The server does not answer. It may have stopped.");
    },
  );
  const bytes = fromArray(new Uint8Array(await response.arrayBuffer()));
  if (response.status === 401) dispatchEvent(new Event("loginneeded"));
  if (!response.ok) throw new ReplyError(bytes.trim());
  return decode(bytes);
}

function preamble(db) {
  if (node.isReplica) return [["READONLY"]];
  return db ? [["SELECT", db]] : [];
}

export function must(reply) {
  if (reply instanceof ReplyError) throw reply;
  return reply;
}

// Gives each command's reply, which may be a ReplyError.
export async function tryAll(commands, { db, signal } = {}) {
  const first = preamble(db);
  // Commands that follow a refused SELECT would run in database 0, so try it alone first.
  if (db) (await request("api/commands", first, signal)).forEach(must);
  const replies = await request("api/commands", [...first, ...commands], signal);
  replies.splice(0, first.length).forEach(must);
  return replies;
}

export const runAll = async (commands, options) => (await tryAll(commands, options)).map(must);

export const run = async (words, options) => (await runAll([words], options))[0];

// Runs a command such as SCAN. The server leaves out the keys that the user may not read.
export async function listKeys(words, { db, signal } = {}) {
  const [page] = await request("api/keys", [...preamble(db), words], signal);
  const [cursor, keys] = must(page);
  return { cursor, keys: keys.map(([name, type, ttl]) => ({ name, type, ttl })) };
}

export async function identifyNode() {
  const [nodes] = await request("api/commands", [["CLUSTER", "NODES"]]);
  const lines = nodes instanceof ReplyError ? [] : String(nodes).split("\n");
  const myself = lines.map((line) => line.split(" ")).find((words) => words[2]?.includes("myself"));
  if (!myself) return;
  const ranges = myself.slice(8).filter((range) => !range.startsWith("["));
  Object.assign(node, {
    id: myself[0],
    address: myself[1].split("@")[0],
    isReplica: myself[2].includes("slave"),
    slotCount: ranges
      .map((range) => range.split("-").map(Number))
      .reduce((count, [first, last = first]) => count + last - first + 1, 0),
  });
}

export async function logIn() {
  Object.assign(login, record((await request("api/login"))[0]));
  if (login.in_cluster) await identifyNode();
}

// INFO's lines, by name.
export function parseInfo(text) {
  const lines = String(text).matchAll(/^([^#:\r\n]+):([^\r\n]*)/gm);
  return Object.fromEntries(Array.from(lines, ([, name, value]) => [name, value]));
}

// Text such as "calls=3,usec=12", or a line of CLIENT LIST.
export function parsePairs(text, separator) {
  return Object.fromEntries(text.split(separator).map((pair) => pair.split(/=(.*)/s, 2)));
}
