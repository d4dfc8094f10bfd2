// The figures of each family, since the start or for the last minute.

import { el, fill, linkTo } from "../lib/dom.js";
import { count, duration, percent, size } from "../lib/format.js";
import { figures, Table } from "../lib/table.js";
import { card, empty, name, select } from "../lib/widgets.js";

const RECENT_MS = 60_000;
const PERIODS = [
  ["all", "Since the start"],
  ["recent", "Last minute"],
];
const CAUSES = {
  misses_expired: "Expired",
  misses_evicted: "Evicted",
  misses_deleted: "Deleted",
  misses_never_stored: "Never stored",
};
const TOTALS = ["hits", "misses", "writes", ...Object.keys(CAUSES)];

function familyLink({ family, databases }) {
  const href = linkTo("keys", { family, db: databases[0] });
  return el("a", { href, name: href }, name(family));
}

const compression = (ratio) => (ratio >= 1.05 ? `${ratio.toFixed(1)}×` : "–");

const COLUMNS = [
  { title: "Family", cell: familyLink, by: (row) => row.family },
  figures("Keys", (row) => row.keys, count),
  figures("Memory", (row) => row.bytes, size),
  figures("Compression", (row) => row.plain_bytes / row.bytes, compression),
  figures("Writes", (row) => row.writes, count),
  figures("Hits", (row) => row.hits, count),
  figures("Hit rate", (row) => row.hits / (row.hits + row.misses), percent),
  ...Object.entries(CAUSES).map(([cause, title]) => ({
    ...figures(title, (row) => row[cause], count),
    group: "Misses, by cause",
  })),
];

// A family that is new, or whose totals have started again, has gained all that it has.
function gainSince(earlierRows, row) {
  const earlier = earlierRows.find(({ family }) => family === row.family);
  if (!earlier || TOTALS.some((total) => earlier[total] > row[total])) return row;
  return { ...row, ...Object.fromEntries(TOTALS.map((total) => [total, row[total] - earlier[total]])) };
}

export function familyTable() {
  const table = new Table(COLUMNS, {
    sortedBy: "Memory",
    whenEmpty: empty(
      "No families yet",
      "They appear by themselves as clients store keys such as shop:item:42.",
    ),
  });
  const period = Object.assign(select(PERIODS, "all", draw), { ariaLabel: "Period" });
  const note = el("p.muted");
  let readings = [];

  function draw() {
    if (readings.length === 0) return;
    const [first, last] = [readings[0], readings.at(-1)];
    const isRecent = period.value === "recent";
    table.show(isRecent ? last.rows.map((row) => gainSince(first.rows, row)) : last.rows);
    fill(
      note,
      isRecent && `Writes, hits and misses are those of the last ${duration(last.at - first.at)}. `,
      last.rows.some((row) => row.estimated) && "These figures are estimates, from a sample.",
    );
  }

  // Takes the rows of CACHE.STATS.
  function update(rows) {
    const at = Date.now();
    readings = [...readings.filter((reading) => reading.at >= at - RECENT_MS), { at, rows }];
    draw();
  }

  return { update, element: card(["All families", period], note, table.element) };
}
