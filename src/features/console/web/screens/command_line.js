// A command line like redis-cli's. Each line is a request of its own, so the page itself keeps the database and
// gathers a transaction's commands until EXEC.

import { quote, splitWords, textOf } from "../lib/bytes.js";
import { el, fill } from "../lib/dom.js";
import { Literal, ReplyError } from "../lib/resp.js";
import { tryAll } from "../lib/server.js";
import { adviceOn, button, form, heading } from "../lib/widgets.js";

const MOST_ENTRIES = 200;
const MOST_SHOWN_CHARACTERS = 200_000;
const DEEPEST_INDENT = 40;
const NEED_A_CONNECTION = [
  /^([PS]?(UN)?SUBSCRIBE|MONITOR|P?SYNC|(UN)?WATCH|AUTH|HELLO|RESET|QUIT|ASKING|READONLY|READWRITE)(?= |$)/,
  /^CLIENT (SETNAME|SETINFO|TRACKING|CACHING|REPLY|NO-EVICT|NO-TOUCH)(?= |$)/,
  /(?<=^LOCK\.ACQUIRE .* )KEEPALIVE(?= \d+( |$))/,
];
// These are the ways out when the chosen database is refused, or a script is busy.
const NEEDS_NO_DATABASE = /^(SELECT|SCRIPT|FUNCTION|SHUTDOWN)$/;

// These outlast the screen.
const transcript = el("div.transcript", { role: "log", tabIndex: 0, ariaLabel: "Commands and replies" });
const typedLines = [];
let db = 0;
let queued = null;

function numbered(items, mark) {
  const width = String(items.length).length;
  const indent = `\n${" ".repeat(width + 2)}`;
  const line = (item, at) => `${String(at + 1).padStart(width)}${mark} ${item.replaceAll("\n", indent)}`;
  return items.length > 0 ? items.map(line).join("\n") : "(empty)";
}

function printPair([name, value]) {
  const lead = `${print(name)} => `;
  return lead + print(value).replaceAll("\n", `\n${" ".repeat(Math.min(lead.length, DEEPEST_INDENT))}`);
}

function print(reply) {
  const readable = (bytes) => textOf(bytes)?.replaceAll("\r", "").trimEnd() ?? quote(bytes);
  if (reply === null) return "(nil)";
  if (reply instanceof ReplyError) return `(error) ${readable(reply.message)}`;
  if (reply instanceof Literal) return readable(reply.text);
  if (reply instanceof Map) return numbered(Array.from(reply, printPair), "#");
  if (Array.isArray(reply)) return numbered(reply.map(print), ")");
  if (typeof reply !== "string") return String(reply);
  const text = textOf(reply);
  return text === null || /[\p{C}"\\]/u.test(text) ? quote(reply) : `"${text}"`;
}

async function execute(words, signal) {
  const command = words[0].toUpperCase();
  const line = words.join(" ").toUpperCase();
  const refused = NEED_A_CONNECTION.map((pattern) => pattern.exec(line)).find(Boolean);
  if (refused) throw new Error(`${refused[0]} needs a connection that lasts. Use redis-cli for it.`);
  if (queued && command === "SELECT") throw new Error("Here, SELECT must come before MULTI.");
  if (command === "MULTI" && !queued) {
    queued = [words];
    return new Literal("OK");
  }
  if (queued && command !== "EXEC" && command !== "DISCARD") {
    queued.push(words);
    return new Literal("QUEUED");
  }
  const commands = [...(queued ?? []), words];
  queued = null;
  const replies = await tryAll(commands, { db: NEEDS_NO_DATABASE.test(command) ? 0 : db, signal });
  const reply = replies.find((each) => each instanceof ReplyError) ?? replies.at(-1) ?? null;
  if (command === "SELECT" && !(reply instanceof ReplyError)) db = Number(words[1]);
  return reply;
}

function answerOf(reply) {
  const text = print(reply);
  const shown = text.length > MOST_SHOWN_CHARACTERS ? `${text.slice(0, MOST_SHOWN_CHARACTERS)}\n…` : text;
  if (!(reply instanceof ReplyError)) return el("pre", shown);
  return [el("pre.failed", shown), adviceOn(reply) && el("p.muted", adviceOn(reply))];
}

const promptText = () => `${db > 0 ? `[${db}]` : ""}${queued ? "(TX)" : ""}>`;

export function commandLine(_, signal) {
  const prompt = el("span.muted", promptText());
  const input = el("input", {
    ariaLabel: "Command",
    placeholder: "Type a command, such as PING",
    autofocus: true,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
  });
  const stop = button("Stop waiting", () => waiting?.abort(), { hidden: true });
  let waiting = null;
  let recalled = typedLines.length;

  async function submit() {
    const line = input.value.trim();
    if (line === "" || waiting) return;
    recalled = typedLines.push(line);
    input.value = "";
    const answer = el("div");
    transcript.append(el("div", el("pre.typed", `${promptText()} ${line}`), answer));
    if (transcript.children.length > MOST_ENTRIES) transcript.firstChild.remove();
    waiting = new AbortController();
    const slow = setTimeout(() => Object.assign(stop, { hidden: false }), 300);
    try {
      fill(answer, answerOf(await execute(splitWords(line), AbortSignal.any([signal, waiting.signal]))));
    } catch (error) {
      fill(answer, el("pre.failed", error.name === "AbortError" ? "Stopped waiting." : error.message));
    }
    clearTimeout(slow);
    waiting = null;
    stop.hidden = true;
    fill(prompt, promptText());
    transcript.scrollTop = transcript.scrollHeight;
    input.focus();
  }

  input.onkeydown = (event) => {
    if (event.key === "Escape") waiting?.abort();
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    recalled = Math.max(0, Math.min(recalled + step, typedLines.length));
    input.value = typedLines[recalled] ?? "";
  };

  return [
    el(
      "div.spread",
      heading("Command line", "Commands run as your user. The up arrow brings back earlier ones."),
      button("Clear", () => fill(transcript)),
    ),
    el("section.card.flush.terminal", transcript, form(".prompt", submit, prompt, input, stop)),
  ];
}
