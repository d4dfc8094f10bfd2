// Commands to RESP, and RESP3 replies to values. Both sides are strings of bytes, as in bytes.js.

export class ReplyError extends Error {
  get code() {
    return this.message.split(" ")[0];
  }
}

// A reply such as OK, or a number that JavaScript cannot hold: text that is not a stored value.
export class Literal {
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }
}

export function encode(words) {
  return `*${words.length}\r\n${words.map((word) => `$${String(word).length}\r\n${word}\r\n`).join("")}`;
}

function numberOf(digits) {
  const number = Number(digits);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : new Literal(digits);
}

export function decode(bytes) {
  let position = 0;

  function take(length) {
    const start = position;
    position += length + 2;
    return bytes.slice(start, start + length);
  }

  function value() {
    const line = take(Math.max(bytes.indexOf("\r\n", position) - position, 0));
    const rest = line.slice(1);
    const length = Number(rest);
    switch (line[0]) {
      case "_":
        return null;
      case "-":
        return new ReplyError(rest);
      case ":":
      case ",":
        return numberOf(rest);
      case "#":
        return rest === "t";
      case "$":
        return length < 0 ? null : take(length);
      case "=":
        return new Literal(take(length).slice("txt:".length));
      case "*":
      case "~":
      case ">":
        return Array.from({ length }, value);
      case "%":
        return new Map(Array.from({ length }, () => [value(), value()]));
      default:
        return new Literal(rest);
    }
  }

  const replies = [];
  while (position < bytes.length) replies.push(value());
  return replies;
}

// For a map whose names are the server's own.
export const record = (map) => Object.fromEntries(map);
