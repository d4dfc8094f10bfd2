// The connected clients, and the slow log.

import { show } from "../lib/bytes.js";
import { el, fill } from "../lib/dom.js";
import { clockTime, count, counted, duration, microseconds, size } from "../lib/format.js";
import { login, parseInfo, parsePairs, run, tryAll } from "../lib/server.js";
import { figures, Table } from "../lib/table.js";
import { attempt, button, card, empty, heading, keepFresh, name } from "../lib/widgets.js";

const MOST_SHOWN_CLIENTS = 200;
// CLIENT LIST takes time for each client, so beyond this many it is run only when asked for.
const MOST_POLLED_CLIENTS = 500;
const SLOW_ENTRIES = 50;
const LONGEST_COMMAND = 240;
const STATES = { b: "blocked", P: "subscriber", x: "in MULTI", S: "replica", M: "primary", O: "monitor" };

const seconds = (amount) => duration(1000 * amount);
const text = (title, value) => ({ title, cell: (row) => (value(row) ? name(value(row)) : "–"), by: value });

const isThisRequest = (client) => client["lib-name"] === "redkite-http" && client.cmd === "client|list";

function describeClient({ addr, flags }) {
  const states = Array.from(flags, (flag) => STATES[flag]).filter(Boolean);
  return [name(addr), states.map((state) => [" ", el("span.badge", state)])];
}

const CLIENT_COLUMNS = [
  { title: "Address", cell: describeClient, by: (client) => client.addr },
  text("Name", (client) => client.name || client["lib-name"]),
  text("User", (client) => client.user),
  text("Last command", (client) => (client.cmd === "NULL" ? "" : client.cmd)),
  figures("Commands", (client) => Number(client["tot-cmds"]), count),
  figures("Age", (client) => Number(client.age), seconds),
  figures("Idle", (client) => Number(client.idle), seconds),
  figures("Memory", (client) => Number(client["tot-mem"]), size),
];

// The arguments could name keys that are hidden from this user.
function describeCommand(words) {
  const line = (login.reads_all_keys ? words : words.slice(0, 1)).map(show).join(" ");
  return el("bdi.name", line.length > LONGEST_COMMAND ? `${line.slice(0, LONGEST_COMMAND)}…` : line);
}

const SLOW_COLUMNS = [
  { title: "When", cell: ([, at]) => new Date(1000 * at).toLocaleString("sv"), by: ([id]) => id },
  figures("Took", ([, , usec]) => usec, microseconds),
  { title: "Command", cell: ([, , , words]) => describeCommand(words) },
  text("Client", ([, , , , address, client]) => client || address),
];

function clientsCard(signal) {
  const table = new Table(CLIENT_COLUMNS, {
    sortedBy: "Commands",
    whenEmpty: empty(
      "No client is connected",
      "Applications and redis-cli appear here while they are connected.",
    ),
  });
  const note = el("p.muted");

  async function list() {
    const lines = String(await run(["CLIENT", "LIST"], { signal }))
      .trim()
      .split("\n");
    const all = lines.map((line) => parsePairs(line, " ")).filter((client) => !isThisRequest(client));
    table.show(all.sort((a, b) => b["tot-cmds"] - a["tot-cmds"]).slice(0, MOST_SHOWN_CLIENTS));
    const cut = all.length > MOST_SHOWN_CLIENTS ? ` The ${MOST_SHOWN_CLIENTS} busiest are shown.` : "";
    fill(note, `${counted(all.length, "client")} at ${clockTime(Date.now())}.${cut}`);
  }

  const listNow = button("List them", () => attempt(list), { hidden: true });
  async function refresh() {
    const [info] = await tryAll([["INFO", "clients"]], { signal });
    listNow.hidden = !(parseInfo(info).connected_clients > MOST_POLLED_CLIENTS);
    if (listNow.hidden) await list();
    else if (note.textContent === "") fill(note, "There are many, so they are listed only when you ask.");
  }
  const element = card(["Connected clients", listNow], note, table.element);
  element.classList.add("clients");
  return { refresh, element };
}

function slowCommandsCard(signal) {
  const table = new Table(SLOW_COLUMNS, {
    sortedBy: "When",
    whenEmpty: empty(
      "No slow commands",
      "A command appears here if it takes longer than slowlog-log-slower-than.",
    ),
  });
  const refresh = async () => table.show(await run(["SLOWLOG", "GET", SLOW_ENTRIES], { signal }));
  return { refresh, element: card("Slow commands", table.element) };
}

export function clients(_, signal) {
  const [connected, slow] = [clientsCard(signal), slowCommandsCard(signal)];
  return [
    heading("Clients", "Who is connected, and which commands have held up the others."),
    keepFresh(signal, connected.refresh, slow.refresh),
    connected.element,
    slow.element,
  ];
}
