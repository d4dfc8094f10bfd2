// Numbers as people read them.

const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const NONE = "–";

// Each unit comes with how many of it make the next one.
const inUnits = (units) => (amount) => {
  if (!Number.isFinite(amount)) return NONE;
  let rest = amount;
  for (const [unit, next = Infinity] of units) {
    if (rest < next) return `${rest < 100 ? short.format(rest) : Math.round(rest)} ${unit}`;
    rest /= next;
  }
};

export const size = inUnits([["B", 1024], ["KB", 1024], ["MB", 1024], ["GB", 1024], ["TB"]]);

export const microseconds = inUnits([["µs", 1000], ["ms", 1000], ["s"]]);

const TIME_UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

// In its two largest units, as in "2 h 5 min".
export function duration(ms) {
  if (!Number.isFinite(ms)) return NONE;
  if (ms > 0 && ms < 1000) return `${ms} ms`;
  const seconds = Math.round(ms / 1000);
  const largest = TIME_UNITS.findIndex(([, length]) => seconds >= length);
  if (largest < 0) return "0 s";
  const [[unit, length], [smallUnit, smallLength] = []] = TIME_UNITS.slice(largest);
  const rest = Math.floor((seconds % length) / smallLength);
  return `${Math.floor(seconds / length)} ${unit}${rest > 0 ? ` ${rest} ${smallUnit}` : ""}`;
}

export const count = (number) => (Number.isFinite(number) ? compact.format(number) : NONE);

export const percent = (share) => (Number.isFinite(share) ? `${Number((100 * share).toFixed(1))}%` : NONE);

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const clockTime = (unixMs) => new Date(unixMs).toLocaleTimeString("en-GB");
