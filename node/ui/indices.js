// Which indices the page shows, and their table.

import { byName, count, light, note, refusal, size, table } from "./view.js";

export const SEVERITY = ["red", "yellow", "green"];

/** Those whose name has `text` in it. Only the first are shown, so any in trouble or on the move come first. */
export function chosenIndices({ indices, shards }, text) {
  const busy = new Set(shards.value?.filter((copy) => copy.state === "INITIALIZING").map((copy) => copy.index));
  const chosen = (indices.value ?? []).filter(({ index }) => index.includes(text.trim().toLowerCase()));
  return chosen.sort(
    (a, b) =>
      SEVERITY.indexOf(a.health) - SEVERITY.indexOf(b.health) ||
      busy.has(b.index) - busy.has(a.index) ||
      byName(a.index, b.index),
  );
}

/** What a panel about indices says if it has none to show. */
export function lack({ indices }, chosen) {
  if (!indices.value) return refusal(indices);
  if (indices.value.length === 0) return note("No indices yet.");
  return chosen.length === 0 && note("No index has that in its name.");
}

const COLUMNS = [
  ["Index", (row) => [light(row.health), row.index, row.status === "close" && " (closed)"], "name"],
  ["Shards", (row) => count(row.pri), "number"],
  ["Replicas", (row) => count(row.rep), "number"],
  ["Documents", (row) => count(row["docs.count"]), "number"],
  ["On disk", (row) => size(row["store.size"]), "number"],
];

export const indexTable = (answers, chosen) => lack(answers, chosen) || table(COLUMNS, chosen);
