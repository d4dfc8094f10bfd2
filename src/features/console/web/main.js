// The frame around the screens: navigation, the login and the theme.

import { show } from "./lib/bytes.js";
import { el, fill } from "./lib/dom.js";
import { counted } from "./lib/format.js";
import { forgetPassword, hasPassword, identifyNode, logIn, login, node } from "./lib/server.js";
import { button, problem, select } from "./lib/widgets.js";
import { clients } from "./screens/clients.js";
import { commandLine } from "./screens/command_line.js";
import { families } from "./screens/families.js";
import { keys } from "./screens/keys.js";
import { locks } from "./screens/locks.js";
import { overview } from "./screens/overview.js";
import { signIn } from "./screens/sign_in.js";

// A screen takes its address's values and a signal that aborts when it is left, and gives its elements.
const SCREENS = [
  { id: "overview", title: "Overview", open: overview },
  { id: "families", title: "Families", open: families },
  { id: "keys", title: "Keys", open: keys },
  { id: "locks", title: "Locks", open: locks },
  { id: "clients", title: "Clients", open: clients },
  { id: "command-line", title: "Command line", open: commandLine },
];
const THEME = "redkite-theme";

const part = (id) => document.getElementById(id);
let leaving = new AbortController();
let isSigningIn = false;

function display(title, open) {
  leaving.abort();
  leaving = new AbortController();
  document.title = `${title} · redkite`;
  fill(part("screen"), open(leaving.signal));
  (part("screen").querySelector("[autofocus]") ?? part("screen")).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function navigate() {
  if (isSigningIn) return;
  const [id, query] = location.hash.slice(1).split("?");
  const screen = SCREENS.find((each) => each.id === id) ?? SCREENS[0];
  const link = (each) =>
    el("a", { href: `#${each.id}`, ariaCurrent: each === screen ? "page" : null }, each.title);
  fill(part("screens"), SCREENS.map(link));
  display(screen.title, (signal) => screen.open(new URLSearchParams(query), signal));
  // A failover or a reshard may have changed this node's part.
  if (login.in_cluster) identifyNode().then(showIdentity, () => {});
}

function signOut() {
  forgetPassword();
  location.reload();
}

function showIdentity() {
  const role = node.isReplica ? "Replica" : `Primary of ${counted(node.slotCount ?? 0, "slot")}`;
  fill(
    part("identity"),
    el("div", el("strong", login.in_cluster ? `Cluster node ${node.id?.slice(0, 8) ?? ""}` : location.host)),
    node.id && [el("div", node.address), el("div", role)],
    el("div", "User ", el("bdi", show(login.user))),
    hasPassword() && button("Sign out", signOut, { className: "link" }),
  );
}

function askToSignIn() {
  if (isSigningIn) return;
  isSigningIn = true;
  forgetPassword();
  fill(part("screens"));
  fill(part("identity"));
  display("Sign in", () => signIn(enter));
}

function enter() {
  isSigningIn = false;
  showIdentity();
  navigate();
}

function setTheme(theme) {
  localStorage.setItem(THEME, theme);
  document.documentElement.style.colorScheme = theme;
  dispatchEvent(new Event("themechange"));
}

function offerThemes() {
  const themes = [
    ["", "System theme"],
    ["light", "Light"],
    ["dark", "Dark"],
  ];
  const chosen = localStorage.getItem(THEME) ?? "";
  fill(part("preferences"), Object.assign(select(themes, chosen, setTheme), { ariaLabel: "Theme" }));
  setTheme(chosen);
  matchMedia("(prefers-color-scheme: dark)").onchange = () => dispatchEvent(new Event("themechange"));
}

async function start() {
  try {
    await logIn();
    enter();
  } catch (error) {
    if (!isSigningIn) display("Unavailable", () => [problem(error), el("div", button("Try again", start))]);
  }
}

addEventListener("hashchange", navigate);
addEventListener("loginneeded", askToSignIn);
offerThemes();
start();
