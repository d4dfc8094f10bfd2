// The doctor's findings, then live hit rate, traffic, latency and memory.

import { show, textOf } from "../lib/bytes.js";
import { el, fill, linkTo } from "../lib/dom.js";
import { clockTime, count, counted, duration, microseconds, percent, size } from "../lib/format.js";
import { Plot } from "../lib/plot.js";
import { record } from "../lib/resp.js";
import { parsePairs, run } from "../lib/server.js";
import { between, readTotals } from "../lib/traffic.js";
import { heading, keepFresh, name } from "../lib/widgets.js";

const SHORTEST_SPAN_MS = 60_000;
const LONGEST_SPAN_MS = 300_000;
const LONGEST_GAP_MS = 60_000;

const FAULTS = {
  "absent-keys": "Lookups of keys that never exist",
  "expiry-wave": "A wave of expiries is coming",
  stampede: "Many clients rebuild one key",
  "low-memory": "Too little memory",
  "never-read": "Written and never read",
  "stuck-lock": "A lock is stuck",
};

// The first series of each is its headline. `step` is for an axis that is not decimal.
const GAUGES = [
  {
    title: "Hit rate",
    format: percent,
    max: 1,
    series: { hitRate: "Hit rate" },
    note: ({ hits, misses }) =>
      hits + misses > 0 ? `now, and ${percent(hits / (hits + misses))} in all` : "No lookups yet",
  },
  {
    title: "Traffic",
    format: (rate) => (Number.isFinite(rate) ? `${count(rate)}/s` : count(rate)),
    series: { commands: "Commands", misses: "Misses" },
    note: ({ info }) => `commands, with ${counted(info.connected_clients - 1, "client")}`,
  },
  {
    title: "Latency",
    format: microseconds,
    series: { meanLatency: "Mean", slowLatency: "99th percentile" },
    note: () => "for a command, inside the server",
  },
  {
    title: "Memory",
    format: size,
    step: ({ memory, resident }) => 2 ** Math.ceil(Math.log2(Math.max(memory, resident) / 4)),
    series: { memory: "Used", resident: "Resident" },
    note: ({ info }) => (info.maxmemory > 0 ? `of ${size(Number(info.maxmemory))}` : "with no limit set"),
  },
];

// These outlast the screen, so that the charts are still there after a look at another one.
let history = [];
let lastTotals;

function remember(totals) {
  const hasGap = lastTotals && totals.at - lastTotals.at > LONGEST_GAP_MS;
  if (hasGap) history.push({ at: lastTotals.at + 1 });
  history.push(between(lastTotals, totals));
  history = history.filter((sample) => sample.at >= totals.at - LONGEST_SPAN_MS);
  lastTotals = totals;
}

function roundTimes(from, to) {
  const step = to - from > 2 * SHORTEST_SPAN_MS ? 60_000 : 20_000;
  const ticks = [];
  for (let value = Math.ceil(from / step) * step; value <= to; value += step) ticks.push({ value });
  return ticks;
}

function gaugeCard({ title, format, max, step, series, note }, signal) {
  const headline = el("p.headline");
  const plot = new Plot("line", `${title} over the last few minutes`, signal);
  function update(totals) {
    const min = Math.min(history[0].at, totals.at - SHORTEST_SPAN_MS);
    fill(
      headline,
      el("strong", format(history.at(-1)[Object.keys(series)[0]])),
      el("span.muted", note(totals)),
    );
    plot.draw({
      series: Object.entries(series).map(([figure, label]) => ({
        label,
        data: history.map((sample) => ({ x: sample.at, y: sample[figure] })),
      })),
      x: {
        type: "linear",
        format: clockTime,
        min,
        max: totals.at,
        afterBuildTicks: (scale) => Object.assign(scale, { ticks: roundTimes(min, totals.at) }),
      },
      y: { format, max, ticks: { maxTicksLimit: 5, stepSize: step?.(history.at(-1)) } },
    });
  }
  return { update, element: el("section.card", el("h2", title), headline, plot.element) };
}

function findingCard({ kind, family, key, database, problem, advice }) {
  const sentence = (bytes) => textOf(bytes) ?? show(bytes);
  const place = key === null ? { family } : { key, db: database };
  const href = linkTo(kind === "stuck-lock" ? "locks" : "keys", place);
  return el(
    "article.finding",
    el("h2", FAULTS[kind] ?? kind),
    (key ?? family) !== null && el("a", { href, name: href }, name(key ?? family)),
    el("p", sentence(problem)),
    el("p.muted", sentence(advice)),
  );
}

function summarise(info) {
  const databases = Object.keys(info).filter((line) => /^db\d+$/.test(line));
  const keyCount = databases.reduce((total, db) => total + Number(parsePairs(info[db], ",").keys), 0);
  return [
    `redkite ${info.redkite_version}`,
    info.role === "slave" ? `replica of ${info.master_host}:${info.master_port}` : "primary",
    counted(keyCount, "key"),
    `up for ${duration(1000 * info.uptime_in_seconds)}`,
  ].join(" · ");
}

export function overview(_, signal) {
  const top = heading("Overview", "\u00a0");
  const findings = el("div.findings");
  const gauges = GAUGES.map((gauge) => gaugeCard(gauge, signal));

  // Findings that cannot be renewed go, or a stopped server would still say that nothing is wrong.
  async function refreshFindings() {
    try {
      const found = (await run(["CACHE.DOCTOR", "FINDINGS"], { signal })).map(record);
      const allClear = el("div.all-clear", el("strong", "Nothing is wrong."), " The doctor keeps watching.");
      fill(findings, found.length > 0 ? found.map(findingCard) : allClear);
    } catch (error) {
      fill(findings);
      throw error;
    }
  }
  async function refreshGauges() {
    const totals = await readTotals(signal);
    remember(totals);
    fill(top.lastChild, summarise(totals.info));
    for (const gauge of gauges) gauge.update(totals);
  }
  const cards = gauges.map((gauge) => gauge.element);
  return [top, keepFresh(signal, refreshFindings, refreshGauges), findings, el("div.pairs", cards)];
}
