// Lays out a string: as JSON, as text, or as a hex dump.

import { hexOf, textOf } from "./bytes.js";
import { el } from "./dom.js";

const JSON_TOKEN = /"(?:\\.|[^"\\])*"(\s*:)?|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],]+/g;
const DEEPEST_INDENT = 20;
const MOST_DUMPED_BYTES = 4096;

function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

// Works on the text, because parsing would round long numbers, reorder names and drop repeated ones.
function layOutJson(text) {
  const page = el("pre.value");
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
  for (const [token, colon] of text.matchAll(JSON_TOKEN)) {
    if (token === "{" || token === "[") {
      depth += 1;
      page.append(token + newLine());
    } else if (token === "}" || token === "]") {
      depth -= 1;
      page.append(newLine() + token);
    } else if (token === ",") {
      page.append(token + newLine());
    } else if (colon) {
      page.append(`${token.slice(0, -colon.length)}: `);
    } else {
      page.append(el(token.startsWith('"') ? "span.json-string" : "span.json-literal", token));
    }
  }
  return page;
}

function hexDump(bytes) {
  const WIDTH = 16;
  const lines = [];
  for (let offset = 0; offset < Math.min(bytes.length, MOST_DUMPED_BYTES); offset += WIDTH) {
    const line = bytes.slice(offset, offset + WIDTH);
    const digits = Array.from(line, hexOf)
      .join(" ")
      .padEnd(3 * WIDTH);
    lines.push(`${offset.toString(16).padStart(4, "0")}  ${digits} ${line.replace(/[^ -~]/g, ".")}`);
  }
  if (bytes.length > MOST_DUMPED_BYTES) lines.push("…");
  return el("pre.value.dump", lines.join("\n"));
}

export function layOut(bytes) {
  const text = textOf(bytes);
  if (text === null) return { kind: "Binary", element: hexDump(bytes) };
  if (isJson(text)) return { kind: "JSON", element: layOutJson(text) };
  return { kind: "Text", element: el("pre.value", text) };
}

// The start of a long string, without half a UTF-8 character at its end.
export const withoutBrokenEnd = (bytes) => bytes.replace(/[\xc0-\xff][\x80-\xbf]{0,3}$/, "");
