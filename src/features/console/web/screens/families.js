// Figures for each family of keys, the hit-rate curve and the expiry forecast.

import { show } from "../lib/bytes.js";
import { el, fill } from "../lib/dom.js";
import { count, duration, percent, size } from "../lib/format.js";
import { Plot, SERIES_COLOURS } from "../lib/plot.js";
import { record } from "../lib/resp.js";
import { run, runAll } from "../lib/server.js";
import { attempt, card, empty, heading, keepFresh, select } from "../lib/widgets.js";
import { familyTable } from "./family_table.js";

const INTERVALS = 60;
const LONGEST_LEGEND = 28;
const HORIZONS = [
  ["1", "Next minute"],
  ["10", "Next 10 minutes"],
  ["60", "Next hour"],
  ["1440", "Next day"],
];

function showCurve(place, plot, curve) {
  if (curve.length === 0) {
    fill(place, empty("No lookups yet", "The curve appears once clients have read from the cache."));
    return;
  }
  fill(place, plot.element);
  const [smallest] = curve[0];
  const doublings = [1, 2, 4, 8, 16].map((times) => ({ value: smallest * times }));
  const label = (bytes) => (Math.abs(bytes / smallest - 4) < 0.01 ? [size(bytes), "now"] : size(bytes));
  plot.draw({
    series: [{ label: "Hit rate", data: curve.map(([x, y]) => ({ x, y })), pointRadius: 2.5 }],
    x: {
      type: "logarithmic",
      format: label,
      min: smallest,
      max: curve.at(-1)[0],
      afterBuildTicks: (scale) => Object.assign(scale, { ticks: doublings }),
    },
    y: { format: percent, max: 1 },
  });
}

// The families with the most keys due get a colour each, and the rest share the last one.
function forecastSeries(forecasts) {
  const total = ({ due }) => due.reduce((sum, keys) => sum + keys, 0);
  const ranked = forecasts.filter(total).sort((a, b) => total(b) - total(a));
  const others = ranked.splice(SERIES_COLOURS - 1);
  const shorten = (text) => (text.length > LONGEST_LEGEND ? `${text.slice(0, LONGEST_LEGEND)}…` : text);
  const series = ranked.map(({ family, due }) => ({ label: shorten(show(family)), data: due }));
  const rest = Array.from({ length: INTERVALS }, (_, at) =>
    others.reduce((sum, { due }) => sum + due[at], 0),
  );
  return others.length > 0 ? [...series, { label: "Other families", data: rest }] : series;
}

function showForecast(place, plot, forecasts, intervalSeconds) {
  const series = forecastSeries(forecasts);
  if (series.length === 0) {
    fill(place, empty("No key falls due in this time", "Keys with a TTL appear here, by family."));
    return;
  }
  fill(place, plot.element);
  const label = (_, index) => (index === 0 ? "now" : `in ${duration(1000 * index * intervalSeconds)}`);
  plot.draw({
    series,
    labels: Array.from({ length: INTERVALS }, label),
    x: { stacked: true },
    y: { stacked: true, format: count, ticks: { precision: 0 } },
  });
}

export function families(_, signal) {
  const table = familyTable();
  const curve = el("div");
  const curvePlot = new Plot("line", "The estimated hit rate at each size of memory", signal);
  const forecast = el("div");
  const forecastPlot = new Plot("bar", "How many keys fall due in each coming interval", signal);
  const horizon = Object.assign(select(HORIZONS, "60"), { ariaLabel: "How far to look ahead" });

  async function refreshForecast() {
    const seconds = horizon.value;
    const forecasts = await run(["CACHE.EXPIRIES", "INTERVAL", seconds, "COUNT", INTERVALS], { signal });
    showForecast(forecast, forecastPlot, forecasts.map(record), seconds);
  }
  horizon.onchange = () => attempt(refreshForecast);

  const status = keepFresh(signal, async () => {
    const [stats, points] = await runAll([["CACHE.STATS"], ["CACHE.CURVE"]], { signal });
    table.update(stats.map(record));
    showCurve(curve, curvePlot, points);
    await refreshForecast();
  });
  return [
    heading("Families", "Keys with the same kind of name, and how well each kind is cached."),
    status,
    el(
      "div.pairs",
      card("Hit rate by memory", el("p.muted", "An estimate of what recent traffic would get."), curve),
      card(["Expiry forecast", horizon], el("p.muted", "An estimate of how many keys fall due."), forecast),
    ),
    table.element,
  ];
}
