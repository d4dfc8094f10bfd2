// The parts that screens are made of.

import { show, textOf } from "./bytes.js";
import { el, fill } from "./dom.js";
import { ReplyError } from "./resp.js";

const REFRESH_MS = 2000;
const TOAST_MS = 5000;
let toastTimer;

// A client's bytes, such as a key's name.
export const name = (bytes) => el("bdi.name", show(bytes));

export const heading = (title, summary) => el("div.heading", el("h1", title), el("p.muted", summary));

export const card = (title, ...children) => el("section.card", el("h2", title), children);

export const empty = (title, advice) => el("div.empty", el("strong", title), el("p", advice));

export const field = (label, control) => el("label.field", el("span", label), control);

export const button = (label, onclick, properties) =>
  el("button", { type: "button", onclick, ...properties }, label);

export function select(options, chosen, onchange) {
  const items = options.map(([value, label]) => el("option", { value, selected: value === chosen }, label));
  return el("select", { onchange: (event) => onchange?.(event.target.value) }, items);
}

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return el(`form${selector}`, { onsubmit }, children);
}

// What an error of the server's means for somebody at the console. Null if it speaks for itself.
export function adviceOn(error) {
  const [code, slot, address] = error.message.split(" ");
  const advice = {
    MOVED: `This key is in slot ${slot}, which the node at ${address} serves. Open that node's console to work with it.`,
    ASK: `Slot ${slot} is moving to the node at ${address}, and this key is not here any more.`,
    CROSSSLOT:
      "In a cluster, the keys of one command must be in one slot. A hash tag such as {user1} does that.",
    CLUSTERDOWN:
      "The cluster is not serving keys. CLUSTER INFO and CLUSTER NODES show which nodes are missing.",
    NOPERM: "Your user may not do this. Sign in as another, or ask for the permission.",
    READONLY: "This server is a replica. Make changes on its primary.",
    LOADING: "The server is still loading its data.",
    BUSY: "A script is holding up the server. SCRIPT KILL on the command line ends it.",
  };
  return error instanceof ReplyError && Object.hasOwn(advice, code) ? advice[code] : null;
}

export function problem(error) {
  const advice = adviceOn(error);
  const message =
    error instanceof ReplyError ? (textOf(error.message) ?? show(error.message)) : error.message;
  return el("div.problem", { role: "alert" }, el("p", advice ?? message), advice && el("p.name", message));
}

export function toast(content) {
  const place = document.getElementById("toast");
  fill(place, el("div", content));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), TOAST_MS);
}

// Runs what a button asked for, and reports a failure.
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") toast(problem(error));
  }
}

// Asks before something that cannot be undone. Cancel has the focus, so a stray Enter does no harm.
export function confirmed(question, explanation, verb) {
  const answer = (value) => () => dialog.close(value);
  const dialog = el(
    "dialog",
    { ariaLabel: question },
    el("h2", question),
    el("p.explanation", explanation),
    el(
      "div.actions",
      button("Cancel", answer("no"), { autofocus: true }),
      button(verb, answer("yes"), { className: "primary" }),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

// Calls each `refresh` now and then until the signal aborts, but not while the tab is hidden. Gives the element
// in which failures are shown, each once.
export function keepFresh(signal, ...refreshes) {
  const status = el("div.status");
  const isSelectingText = () => !getSelection().isCollapsed;
  async function round() {
    const outcomes = await Promise.allSettled(refreshes.map((refresh) => refresh()));
    const errors = outcomes.map(({ reason }) => reason).filter(Boolean);
    const reports = Array.from(new Map(errors.map((error) => [error.message, error])).values(), problem);
    // A screen reader would announce the same alert anew.
    if (reports.map((report) => report.textContent).join("") !== status.textContent) fill(status, reports);
    setTimeout(nextRound, REFRESH_MS);
  }
  function nextRound() {
    if (signal.aborted) return;
    if (document.hidden || isSelectingText()) setTimeout(nextRound, REFRESH_MS);
    else round();
  }
  round();
  return status;
}
