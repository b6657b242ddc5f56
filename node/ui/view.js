// What the panels are made of. A string only ever becomes a text node or the value of an attribute.

/** The most rows that a panel shows. */
export const MOST_ROWS = 50;

/** Children may be nested in arrays. One that is `false`, `null` or `undefined` is left out. */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if ((child ?? false) !== false) made.append(child);
  return made;
}

/** Replaces the children that have changed, so that the others keep their selection and focus. */
export function show(id, ...children) {
  const place = document.getElementById(id);
  const fresh = [...element("div", {}, children).childNodes];
  if (fresh.length !== place.childNodes.length) return place.replaceChildren(...fresh);
  fresh.forEach((child, n) => child.isEqualNode(place.childNodes[n]) || place.childNodes[n].replaceWith(child));
}

/** Each column is its title, a function from a row to its cell, and perhaps a class. */
export function table(columns, rows) {
  const titles = columns.map(([title, , kind = ""]) => element("th", { class: kind, scope: "col" }, title));
  const cells = (row) => columns.map(([, cell, kind = ""]) => element("td", { class: kind }, cell(row)));
  const lines = rows.slice(0, MOST_ROWS).map((row) => element("tr", {}, cells(row)));
  const head = element("thead", {}, element("tr", {}, titles));
  return [element("table", {}, head, element("tbody", {}, lines)), leftOut(rows)];
}

export const note = (text) => element("p", { class: "note" }, text);

export const leftOut = (rows) => rows.length > MOST_ROWS && note(`The first ${MOST_ROWS} of ${count(rows.length)}.`);

/** What stands in for a panel whose request has failed. */
export const refusal = ({ status, fault }) => note(`${status === 403 ? "Not shown to you" : "Not known"}: ${fault}`);

export const light = (status) => element("span", { class: `light ${status}`, role: "img", "aria-label": status });

export const count = (number) => (number == null ? "–" : Number(number).toLocaleString("en"));

export function size(bytes) {
  if (bytes == null) return "–";
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB", "PB"][power]}`;
}

export const byName = new Intl.Collator("en", { numeric: true }).compare;
