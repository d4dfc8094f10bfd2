// One key: its value and TTL, and the means to change or delete it.

import { bytesOf, quote, splitWords, textOf } from "../lib/bytes.js";
import { el, fill } from "../lib/dom.js";
import { counted, duration, size } from "../lib/format.js";
import { must, run, runAll, tryAll } from "../lib/server.js";
import { layOut, withoutBrokenEnd } from "../lib/values.js";
import { attempt, button, confirmed, empty, field, form, name, problem, toast } from "../lib/widgets.js";
import { collectionView, isCollection } from "./key_contents.js";

// Saving sends the old value and the new one, and a request may have 1 MB.
const MOST_STRING_BYTES = 256 * 1024;

function unescaped(text) {
  const words = splitWords(text);
  if (words.length !== 1) throw new Error("Keep the whole value inside one pair of quotes.");
  return words[0];
}

function stringEditor(key, bytes, options, onClose) {
  // A text area would change carriage returns, and cannot hold binary data.
  const text = bytes.includes("\r") ? null : textOf(bytes);
  const area = el("textarea.value", {
    name: "value",
    value: text ?? quote(bytes),
    rows: 12,
    spellcheck: false,
  });

  async function save() {
    const edited = text === null ? unescaped(area.value) : bytesOf(area.value);
    if ((await run(["SET", key, edited, "IFEQ", bytes, "KEEPTTL"], options)) === null) {
      throw new Error("Nothing was saved, because the key has changed or gone since it was shown.");
    }
    toast("Saved the value.");
    onClose();
  }

  return form(
    ".stack",
    () => attempt(save),
    field(text === null ? "Value, in quotes and with escapes such as \\xff" : "Value", area),
    el("div.actions", button("Cancel", onClose), el("button.primary", "Save")),
  );
}

async function stringView(key, options, reload) {
  const commands = [
    ["STRLEN", key],
    ["GETRANGE", key, 0, MOST_STRING_BYTES - 1],
  ];
  const [length, bytes] = await runAll(commands, options);
  const isWhole = length === bytes.length;
  const { kind, element } = layOut(isWhole ? bytes : withoutBrokenEnd(bytes));
  const note = isWhole ? "" : ". Only the start is shown, so it cannot be edited here.";

  function edit() {
    fill(view, stringEditor(key, bytes, options, reload));
    view.querySelector("textarea").focus();
  }

  const view = el(
    "div.stack",
    el(
      "div.spread",
      el("p.muted", `${kind}, ${counted(length, "byte")}${note}`),
      isWhole && button("Edit value", edit, { name: "value" }),
    ),
    element,
  );
  return view;
}

async function documentView(key, options) {
  const stored = await run(["JSON.DEBUG", "MEMORY", key], options);
  if (stored > MOST_STRING_BYTES) {
    return empty("This document is too large to show", "Use JSON.GET with a path on the command line.");
  }
  const text = (await run(["JSON.GET", key], options)) ?? "";
  return el(
    "div.stack",
    el("p.muted", `JSON document, ${counted(text.length, "byte")}`),
    layOut(text).element,
  );
}

const SKETCHES = new Map([
  ["MBbloom--", ["Bloom filter", "BF.INFO"]],
  ["MBbloomCF", ["Cuckoo filter", "CF.INFO"]],
  ["CMSk-TYPE", ["Count-min sketch", "CMS.INFO"]],
  ["TopK-TYPE", ["Top-k list", "TOPK.INFO"]],
  ["TDIS-TYPE", ["t-digest", "TDIGEST.INFO"]],
]);

async function sketchView(key, type, options) {
  const [title, command] = SKETCHES.get(type);
  const figures = await run([command, key], options);
  const lines = Array.from(figures, ([label, value]) => `${label}: ${value ?? "none"}`);
  return el("div.stack", el("p.muted", title), layOut(lines.join("\n")).element);
}

function valueView(key, type, options, reload) {
  if (type === "string") return stringView(key, options, reload);
  if (SKETCHES.has(type)) return sketchView(key, type, options);
  if (type === "ReJSON-RL") return documentView(key, options);
  if (isCollection(type)) return collectionView(key, type, options);
  return empty(`This is a ${type}`, "Use its own commands on the command line to look inside.");
}

function ttlForm(key, ttlMs, options, reload) {
  const seconds = el("input", {
    type: "number",
    name: "ttl",
    min: 1,
    placeholder: "No expiry",
    value: ttlMs < 0 ? "" : Math.ceil(ttlMs / 1000),
  });

  async function save() {
    await run(
      seconds.value === "" ? ["PERSIST", key] : ["EXPIRE", key, BigInt(seconds.valueAsNumber)],
      options,
    );
    toast(seconds.value === "" ? "The key no longer expires." : "Set the TTL.");
    await reload();
  }

  const submit = el("button", { name: "set ttl" }, "Set TTL");
  return form(".toolbar", () => attempt(save), field("TTL in seconds", seconds), submit);
}

export function keyView(key, options, onDeleted) {
  const view = el("div.stack");
  const title = el("h2", name(key));

  async function remove() {
    if (!(await confirmed("Delete this key?", [name(key), " cannot be brought back."], "Delete"))) return;
    await run(["UNLINK", key], options);
    toast("Deleted the key.");
    onDeleted();
  }

  async function describe() {
    const replies = await tryAll(
      [
        ["TYPE", key],
        ["PTTL", key],
        ["MEMORY", "USAGE", key],
      ],
      options,
    );
    const [type, ttlMs, memory] = [String(must(replies[0])), must(replies[1]), replies[2]];
    if (type === "none")
      return empty("There is no such key", "It may have expired, or been evicted or deleted.");
    const facts = [
      Number.isFinite(memory) && `${size(memory)} of memory`,
      ttlMs < 0 ? "never expires" : `expires in ${duration(ttlMs)}`,
    ];
    return [
      el("p.facts", el("span.badge", type), el("span.muted", facts.filter(Boolean).join(" · "))),
      await valueView(key, type, options, reload),
      el(
        "div.spread.key-footer",
        ttlForm(key, ttlMs, options, reload),
        button("Delete key…", () => attempt(remove), { className: "danger" }),
      ),
    ];
  }

  async function reload() {
    fill(view, title, await describe().catch(problem));
  }

  fill(view, title);
  reload();
  return view;
}
