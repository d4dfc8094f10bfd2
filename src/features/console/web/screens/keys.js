// Browses keys by family or by pattern, beside the chosen key.

import { bytesOf, show, splitWords } from "../lib/bytes.js";
import { databaseField } from "../lib/databases.js";
import { el, fill, linkTo } from "../lib/dom.js";
import { counted, duration } from "../lib/format.js";
import { record } from "../lib/resp.js";
import { listKeys, login, run, runAll } from "../lib/server.js";
import {
  attempt,
  button,
  confirmed,
  empty,
  field,
  form,
  heading,
  name,
  problem,
  select,
  toast,
} from "../lib/widgets.js";
import { keyView } from "./key_view.js";

const PAGE_KEYS = 100;
// Each step is short, so that it does not hold up the server. A search pauses after this many.
const STEP_KEYS = 500;
const MOST_STEPS = 200;

const natural = new Intl.Collator("en", { numeric: true });

function scanCommand({ family, pattern }, cursor) {
  if (family !== null) return ["CACHE.SCAN", family, cursor, "COUNT", STEP_KEYS];
  return ["SCAN", cursor, "MATCH", pattern ?? "*", "COUNT", pattern === null ? PAGE_KEYS : STEP_KEYS];
}

// Locks are spared, as CACHE.CLEAR spares them. One UNLINK for each key also works in a cluster.
async function clearFamily(search, options, onProgress) {
  let deleted = 0;
  let cursor = "0";
  do {
    const page = await listKeys(scanCommand(search, cursor), options);
    const unlinks = page.keys.filter((key) => key.type !== "lock").map((key) => ["UNLINK", key.name]);
    if (unlinks.length > 0) deleted += (await runAll(unlinks, options)).filter(Boolean).length;
    onProgress(deleted);
    cursor = page.cursor;
  } while (cursor !== "0");
}

class KeyList {
  #search;
  #options;
  #onChoose;
  #cursor = "0";
  #rows = new Map();
  #list = el("ul.key-list", { onkeydown: (event) => this.#moveFocus(event) });
  #footer = el("div.list-footer");
  element = el("section.card.flush", { ariaLabel: "Keys" }, this.#list, this.#footer);

  constructor(search, options, onChoose) {
    this.#search = search;
    this.#options = options;
    this.#onChoose = onChoose;
  }

  async reload() {
    this.#cursor = "0";
    this.#rows.clear();
    fill(this.#list);
    await this.loadMore();
  }

  async loadMore() {
    const found = [];
    let failure;
    fill(this.#footer, el("span.muted", "Searching…"));
    try {
      for (let step = 0; step < MOST_STEPS && found.length < PAGE_KEYS; step += 1) {
        const page = await listKeys(scanCommand(this.#search, this.#cursor), this.#options);
        found.push(...page.keys);
        this.#cursor = page.cursor;
        if (page.cursor === "0") break;
      }
    } catch (error) {
      failure = error;
    }
    for (const key of found.sort((a, b) => natural.compare(a.name, b.name))) this.#add(key);
    if (failure) fill(this.#footer, problem(failure));
    else this.#showFooter();
  }

  remove(key) {
    const row = this.#rows.get(key);
    (row?.nextSibling ?? row?.previousSibling)?.firstChild.focus();
    row?.remove();
    this.#rows.delete(key);
    this.#showFooter();
  }

  #add({ name: key, type, ttl }) {
    if (this.#rows.has(key)) return;
    const details = [
      el("span.muted", ttl >= 0 && ttl !== null && duration(ttl)),
      type && el("span.badge", type),
    ];
    const choice = button([name(key), details], () => {
      for (const row of this.#rows.values()) row.firstChild.ariaCurrent = null;
      choice.ariaCurrent = "true";
      this.#onChoose(key);
    });
    // The list is one stop for Tab, and the arrow keys move within it.
    choice.tabIndex = this.#rows.size === 0 ? 0 : -1;
    choice.onfocus = () => {
      for (const row of this.#rows.values()) row.firstChild.tabIndex = row.firstChild === choice ? 0 : -1;
    };
    this.#rows.set(key, this.#list.appendChild(el("li", choice)));
  }

  #moveFocus(event) {
    const row = event.target.parentElement;
    const next = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    next.firstChild.focus();
  }

  #showFooter() {
    const isComplete = this.#cursor === "0";
    const total = counted(this.#rows.size, "key");
    if (isComplete && this.#rows.size === 0) {
      fill(this.#footer, empty("No keys here", "Try another pattern, family or database."));
    } else if (isComplete) {
      fill(this.#footer, el("span.muted", total));
    } else {
      fill(
        this.#footer,
        el("span.muted", `${total} so far`),
        button("Find more", () => this.loadMore()),
      );
    }
  }
}

function searchForm(search, signal, clear) {
  const go = (change) => {
    location.hash = linkTo("keys", { ...search, ...change });
  };
  const families = select([["", "Any"]], "", (index) => go({ family: names[index] ?? null, pattern: null }));
  let names = [];
  const offer = (found) => {
    names = [...new Set([search.family, ...found])].filter((family) => family !== null).sort();
    const option = (family, value) =>
      el("option", { value, selected: family === search.family }, show(family));
    fill(families, families.firstChild, names.map(option));
  };
  offer([]);
  // A user who may not see the families can still search by pattern.
  run(["CACHE.STATS"], { signal }).then(
    (stats) => offer(stats.map((each) => record(each).family)),
    () => {},
  );

  const pattern = el("input.name", {
    type: "search",
    name: "pattern",
    placeholder: "shop:item:*",
    value: search.pattern === null ? "" : show(search.pattern),
    spellcheck: false,
  });
  const typed = () => (pattern.value.startsWith('"') ? splitWords(pattern.value)[0] : bytesOf(pattern.value));
  return form(
    ".toolbar",
    () => attempt(() => go({ pattern: typed() || null, family: null, at: Date.now() })),
    databaseField(search.db, (db) => go({ db })),
    field("Family", families),
    field("Pattern", pattern),
    el("button", "Search"),
    search.family !== null && button("Clear family…", () => attempt(clear), { className: "danger" }),
  );
}

export function keys(values, signal) {
  const search = {
    db: Number(values.get("db")),
    family: values.get("family"),
    pattern: values.get("pattern"),
  };
  const options = { db: search.db, signal };
  const chosen = el("section.card.key-view", { ariaLabel: "The chosen key" });
  const list = new KeyList(search, options, choose);
  const chooseNone = () => fill(chosen, empty("Choose a key", "Its value and its TTL appear here."));

  function choose(key) {
    history.replaceState(null, "", linkTo("keys", { ...search, key }));
    const onDeleted = () => {
      list.remove(key);
      chooseNone();
    };
    fill(chosen, keyView(key, options, onDeleted));
    chosen.scrollIntoView({ block: "nearest" });
  }

  async function clear() {
    const where = login.in_cluster ? "on this node" : `in database ${search.db}`;
    const explanation = ["This deletes every key of ", name(search.family), ` ${where}, except locks.`];
    if (!(await confirmed("Clear this family?", explanation, "Clear family"))) return;
    await clearFamily(search, options, (deleted) => toast(`Deleted ${counted(deleted, "key")}.`));
    chooseNone();
    await list.reload();
  }

  list.reload();
  if (values.has("key")) choose(values.get("key"));
  else chooseNone();
  return [
    heading(
      "Keys",
      login.in_cluster ? "The keys that this node holds." : "Look at a key, change it or delete it.",
    ),
    searchForm(search, signal, clear),
    el("div.browser", list.element, chosen),
  ];
}
