// A table that keeps its order and its focus while its rows change.
//
// A column has a `title` and a `cell(row)`. With `by(row)` it can be sorted, and `numeric` aligns it right.
// Neighbours with the same `group` get that as a heading above their titles.

import { el, fill } from "./dom.js";
import { button } from "./widgets.js";

export class Table {
  #columns;
  #whenEmpty;
  #rows = [];
  #sorted;
  #descending = true;
  element = el("div.table");

  constructor(columns, { sortedBy, whenEmpty } = {}) {
    this.#columns = columns;
    this.#whenEmpty = whenEmpty;
    this.#sorted = columns.find((column) => column.title === sortedBy);
  }

  show(rows) {
    this.#rows = rows;
    if (rows.length === 0) {
      fill(this.element, this.#whenEmpty);
    } else {
      const titles = this.#columns.map((column) => this.#header(column));
      const lines = this.#inOrder().map((row) => this.#line(row));
      fill(this.element, el("table", el("thead", this.#groups(), el("tr", titles)), el("tbody", lines)));
    }
    return this.element;
  }

  #inOrder() {
    const by = this.#sorted?.by;
    if (!by) return this.#rows;
    const direction = this.#descending ? -1 : 1;
    return this.#rows.toSorted((a, b) => direction * ((by(a) > by(b)) - (by(a) < by(b))));
  }

  #sortBy(column) {
    this.#descending = column === this.#sorted ? !this.#descending : Boolean(column.numeric);
    this.#sorted = column;
    this.show(this.#rows);
  }

  #groups() {
    if (!this.#columns.some(({ group }) => group)) return null;
    const line = el("tr");
    for (const { group = "" } of this.#columns) {
      if (line.lastChild?.textContent === group) line.lastChild.colSpan += 1;
      else line.append(el(group ? "th.group" : "th", group));
    }
    return line;
  }

  #header(column) {
    const { title, by, numeric } = column;
    const header = el(numeric ? "th.numeric" : "th", { scope: "col" });
    if (column === this.#sorted) header.ariaSort = this.#descending ? "descending" : "ascending";
    header.append(by ? button(title, () => this.#sortBy(column), { name: `sort ${title}` }) : title);
    return header;
  }

  #line(row) {
    return el(
      "tr",
      this.#columns.map(({ cell, numeric }) => el(numeric ? "td.numeric" : "td", cell(row))),
    );
  }
}

// A column of figures.
export const figures = (title, value, format) => ({
  title,
  numeric: true,
  cell: (row) => (value(row) ? format(value(row)) : el("span.muted", format(value(row)))),
  by: (row) => (Number.isFinite(value(row)) ? value(row) : -1),
});
