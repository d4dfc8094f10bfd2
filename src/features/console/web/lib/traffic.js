// Turns the server's running totals into what happened between two readings.

import { ReplyError, record } from "./resp.js";
import { must, parseInfo, parsePairs, tryAll } from "./server.js";

// Left out of the traffic and the latency, or an idle server would show only the console's own questions.
const MONITORING =
  /^(info|readonly|latency\|.*|slowlog\|.*|client\|list|cache\.(doctor|stats|curve|expiries|scan))$/;

function commandTotals(info) {
  const totals = { calls: 0, usec: 0 };
  for (const [name, text] of Object.entries(info)) {
    if (!name.startsWith("cmdstat_") || MONITORING.test(name.slice("cmdstat_".length))) continue;
    const { calls, usec } = parsePairs(text, ",");
    totals.calls += Number(calls);
    totals.usec += Number(usec);
  }
  return totals;
}

// How many calls fell in each bucket, by the bucket's upper bound in microseconds.
function latencyBuckets(histograms) {
  const buckets = new Map();
  if (histograms instanceof ReplyError) return buckets;
  for (const [command, details] of histograms) {
    if (MONITORING.test(command)) continue;
    let below = 0;
    for (const [bound, upToBound] of record(details).histogram_usec) {
      buckets.set(bound, (buckets.get(bound) ?? 0) + upToBound - below);
      below = upToBound;
    }
  }
  return buckets;
}

function percentile(share, before, after) {
  const added = Array.from(after, ([bound, calls]) => [bound, calls - (before.get(bound) ?? 0)]);
  let left = share * added.reduce((total, [, calls]) => total + calls, 0);
  if (left <= 0) return Number.NaN;
  for (const [bound, calls] of added.sort(([a], [b]) => a - b)) {
    left -= calls;
    if (left <= 0) return bound;
  }
}

export async function readTotals(signal) {
  const commands = [
    ["INFO", "default", "commandstats"],
    ["LATENCY", "HISTOGRAM"],
  ];
  const [text, histograms] = await tryAll(commands, { signal });
  const info = parseInfo(must(text));
  return {
    info,
    at: Date.now(),
    seconds: info.server_time_usec / 1e6,
    hits: Number(info.keyspace_hits),
    misses: Number(info.keyspace_misses),
    buckets: latencyBuckets(histograms),
    ...commandTotals(info),
  };
}

// A figure is NaN where nothing happened, or where the totals started again.
export function between(before, after) {
  const continues = before?.info.run_id === after.info.run_id && after.calls >= before.calls;
  const gain = (name) => (continues ? after[name] - before[name] : Number.NaN);
  return {
    at: after.at,
    hitRate: gain("hits") / (gain("hits") + gain("misses")),
    commands: gain("calls") / gain("seconds"),
    misses: gain("misses") / gain("seconds"),
    meanLatency: gain("usec") / gain("calls"),
    slowLatency: continues ? percentile(0.99, before.buckets, after.buckets) : Number.NaN,
    memory: Number(after.info.used_memory),
    resident: Number(after.info.used_memory_rss),
  };
}
