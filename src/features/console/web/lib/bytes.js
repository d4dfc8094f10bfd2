// Keys and values are bytes. Here they are held as strings with one character, from 0 to 255, for each byte.
// Such a string must pass through `show` or `textOf` before it is put on the page.

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const ESCAPES = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const UNESCAPES = { n: "\n", r: "\r", t: "\t", b: "\b", a: "\x07" };

export function fromArray(array) {
  const STEP = 8192;
  let bytes = "";
  for (let start = 0; start < array.length; start += STEP) {
    bytes += String.fromCharCode(...array.subarray(start, start + STEP));
  }
  return bytes;
}

export const toArray = (bytes) => Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));

export const bytesOf = (text) => fromArray(new TextEncoder().encode(text));

export const hexOf = (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0");

// Null if the bytes are binary: not UTF-8, or with control characters other than white space.
export function textOf(bytes) {
  try {
    const text = utf8.decode(toArray(bytes));
    return /[^\P{Cc}\n\r\t]/u.test(text) ? null : text;
  } catch {
    return null;
  }
}

// As redis-cli does it, so `splitWords` reads it back.
export function quote(bytes) {
  return `"${bytes.replace(/[^ -~]|["\\]/g, (byte) => ESCAPES[byte] ?? `\\x${hexOf(byte)}`)}"`;
}

// One line that cannot be taken for another name: what is invisible, or would reorder the line, is escaped.
export function show(bytes) {
  const text = textOf(bytes);
  return text && !/^[ "]| $|\p{C}|(?! )\p{Z}/u.test(text) ? text : quote(bytes);
}

function unquote(word) {
  if (word.startsWith("'")) return word.slice(1, -1).replaceAll("\\'", "'");
  if (!word.startsWith('"')) return word;
  return word
    .slice(1, -1)
    .replace(/\\x([\da-fA-F]{2})|\\(.)/gs, (_, hex, letter) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (UNESCAPES[letter] ?? letter),
    );
}

// Splits typed text into words of bytes, with redis-cli's quotes and escapes.
export function splitWords(line) {
  const word = /[ \t\r\n]*("(?:\\.|[^"\\])*"|'(?:\\'|[^'])*'|[^ \t\r\n"'][^ \t\r\n]*)(?![^ \t\r\n])/sy;
  const bytes = bytesOf(line.trim());
  const words = [];
  while (word.lastIndex < bytes.length) {
    const found = word.exec(bytes);
    if (!found) throw new Error("A quote is left open, or closes in the middle of a word.");
    words.push(unquote(found[1]));
  }
  return words;
}
