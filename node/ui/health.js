// The cluster's name, and the row of figures at the top.

import { SEVERITY } from "./indices.js";
import { count, element, light, size } from "./view.js";

export function identity({ root: { value: root } }) {
  const node = element("span", { class: "quiet" }, `through ${root.name}, version ${root.ostraca.version}`);
  return [element("strong", {}, root.cluster_name), node];
}

function tile(name, ...figure) {
  return element("dl", { class: "card" }, element("dt", {}, name), element("dd", {}, figure));
}

function ofCluster(health) {
  return [
    tile("Health", light(health.status), health.status),
    tile("Nodes", count(health.number_of_nodes)),
    tile("Active copies", count(health.active_shards)),
    tile("Moving", count(health.relocating_shards)),
    tile("Catching up", count(health.initializing_shards)),
    tile("Unassigned", count(health.unassigned_shards)),
  ];
}

function ofOwnIndices(indices = []) {
  const worst = SEVERITY.find((status) => indices.some((index) => index.health === status));
  return worst && tile("Health of your indices", light(worst), worst);
}

/** An open index without a figure has a primary that is away, and a part must not pass for the sum. */
function totals(indices) {
  const open = indices.filter((index) => index.status === "open");
  const sum = (rows, column) =>
    rows.some((row) => row[column] == null) ? null : rows.reduce((total, row) => total + Number(row[column]), 0);
  return [tile("Documents", count(sum(open, "docs.count"))), tile("On disk", size(sum(indices, "store.size")))];
}

export function healthTiles({ health, indices }) {
  return [health.value ? ofCluster(health.value) : ofOwnIndices(indices.value), indices.value && totals(indices.value)];
}
