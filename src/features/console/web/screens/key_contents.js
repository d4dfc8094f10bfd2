// The elements of a list, hash, set, sorted set, vector set, stream, array or time series, a page at a time.

import { el, fill } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { run } from "../lib/server.js";
import { Table } from "../lib/table.js";
import { layOut } from "../lib/values.js";
import { attempt, button, name } from "../lib/widgets.js";

const PAGE = 50;
const LAST_ARRAY_INDEX = 2n ** 64n - 2n;
const LONGEST_INLINE_BYTES = 80;
const MOST_SHOWN_BYTES = 65_536;

const inPairs = (flat) => Array.from({ length: flat.length / 2 }, (_, at) => flat.slice(2 * at, 2 * at + 2));

// A long element is laid out only when it is opened.
function element(bytes) {
  if (bytes.length <= LONGEST_INLINE_BYTES) return name(bytes);
  const summary = el("summary", name(bytes.slice(0, LONGEST_INLINE_BYTES)), "…");
  const rest = bytes.length > MOST_SHOWN_BYTES && el("p.muted", "Only the first 64 KB are shown.");
  const ontoggle = () => fill(details, summary, layOut(bytes.slice(0, MOST_SHOWN_BYTES)).element, rest);
  const details = el("details", summary);
  details.addEventListener("toggle", ontoggle, { once: true });
  return details;
}

const entryFields = (flat) =>
  inPairs(flat).map(([field, value]) => el("div.entry", element(field), element(value)));
const column = (title, index, cell = element) => ({ title, cell: (row) => cell(row[index]) });

// `command` asks for the page at a place, and `read` turns the reply into rows and the next place, if any.
const scanned = (scan, toRows) => ({
  command: (key, cursor = "0") => [scan, key, cursor, "COUNT", PAGE],
  read: ([cursor, items]) => [toRows(items), cursor === "0" ? null : cursor],
});
const ranged = (range, toRow, ...options) => ({
  command: (key, start = 0) => [range, key, start, start + PAGE - 1, ...options],
  read: (items, start = 0) => [
    items.map((item, at) => toRow(item, start + at)),
    items.length < PAGE ? null : start + PAGE,
  ],
});

const TYPES = {
  hash: {
    length: "HLEN",
    noun: "field",
    columns: [column("Field", 0), column("Value", 1)],
    ...scanned("HSCAN", inPairs),
  },
  set: {
    length: "SCARD",
    noun: "member",
    columns: [column("Member", 0)],
    ...scanned("SSCAN", (members) => members.map((member) => [member])),
  },
  list: {
    length: "LLEN",
    noun: "element",
    columns: [column("Index", 0, String), column("Element", 1)],
    ...ranged("LRANGE", (item, index) => [index, item]),
  },
  zset: {
    length: "ZCARD",
    noun: "member",
    columns: [column("Member", 0), column("Score", 1, String)],
    ...ranged("ZRANGE", (pair) => pair, "WITHSCORES"),
  },
  "TSDB-TYPE": {
    length: "TS.INFO",
    count: (info) => [...info].find(([field]) => String(field) === "totalSamples")[1],
    noun: "sample",
    columns: [column("Time", 0, String), column("Value", 1, String)],
    command: (key, newest = "+") => ["TS.REVRANGE", key, "-", newest, "COUNT", PAGE + 1],
    read: (samples) => [samples.slice(0, PAGE), samples[PAGE]?.[0] ?? null],
  },
  vectorset: {
    length: "VCARD",
    noun: "element",
    columns: [column("Element", 0)],
    command: (key, after = "-") => ["VRANGE", key, after, "+", PAGE],
    read: (names) => [names.map((each) => [each]), names.length < PAGE ? null : `(${names.at(-1)}`],
  },
  stream: {
    length: "XLEN",
    noun: "message",
    columns: [column("ID, newest first", 0), column("Fields", 1, entryFields)],
    command: (key, before = "+") => ["XREVRANGE", key, before, "-", "COUNT", PAGE],
    read: (entries) => [entries, entries.length < PAGE ? null : `(${entries.at(-1)[0]}`],
  },
  array: {
    length: "ARCOUNT",
    noun: "element",
    columns: [column("Index", 0, String), column("Element", 1)],
    // The one element too many tells where the next page starts.
    command: (key, start = 0) => ["ARSCAN", key, start, LAST_ARRAY_INDEX, "LIMIT", PAGE + 1],
    read: (items) => [items.slice(0, PAGE), items[PAGE]?.[0] ?? null],
  },
};

export const isCollection = (type) => Object.hasOwn(TYPES, type);

export async function collectionView(key, type, options) {
  const { length, count = (reply) => reply, noun, columns, command, read } = TYPES[type];
  const table = new Table(columns);
  const rows = [];
  let place;
  const more = button("Show more", () => attempt(loadPage));

  async function loadPage() {
    const [added, next] = read(await run(command(key, place), options), place);
    rows.push(...added);
    table.show(rows);
    place = next;
    more.hidden = next === null;
  }

  const [total] = await Promise.all([run([length, key], options), loadPage()]);
  return [el("p.muted", counted(count(total), noun)), table.element, el("div", more)];
}
