// Nodes as processes, alone or as a cluster on a real API server. They end with the file's tests.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const PASSWORD = "correct horse";
const ROLES = { reader: { indices: [{ names: ["books"], privileges: ["read"] }] }, nobody: {} };

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const BOOKS = readFileSync(inRepository("examples/books.ndjson"), "utf8");

const cleanUps = [];
export const cleanUp = () =>
  cleanUps
    .splice(0)
    .reverse()
    .forEach((step) => step());

function directory() {
  const made = mkdtempSync(`${tmpdir()}/ostraca-ui-`);
  cleanUps.push(() => rmSync(made, { recursive: true, maxRetries: 5 }));
  return made;
}

/** Tries `check` until it does not throw. */
export async function eventually(check) {
  for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** A directory with the users `superuser`, `reader` and `nobody`. */
export function makeUsers() {
  const users = directory();
  writeFileSync(`${users}/roles.yml`, JSON.stringify(ROLES));
  for (const name of ["superuser", ...Object.keys(ROLES)]) {
    writeFileSync(`${users}/${name}.password`, PASSWORD);
    writeFileSync(`${users}/${name}.roles`, name);
  }
  return users;
}

export async function startNode(...flags) {
  const options = { stdio: ["ignore", "pipe", "inherit"], env: { ...process.env, RUST_LOG: "error" } };
  const child = spawn(process.env.OSTRACA, [`--data-dir=${directory()}`, "--listen=127.0.0.1:0", ...flags], options);
  const kill = () => child.kill("SIGKILL");
  cleanUps.push(kill);
  for await (const line of createInterface(child.stdout)) {
    const url = line.split(" ").at(-1);
    return { url, kill, send: (...request) => send(url, ...request) };
  }
  assert.fail("the node did not start");
}

async function send(url, method, path, body) {
  const headers = { authorization: `Basic ${btoa(`superuser:${PASSWORD}`)}`, "content-type": "application/json" };
  const reply = await fetch(url + path, {
    method,
    headers,
    body: typeof body === "object" ? JSON.stringify(body) : body,
  });
  const json = await reply.json();
  assert(reply.ok && !json.errors, `${method} ${path}: ${JSON.stringify(json)}`);
  return json;
}

const kubectl = (flags, input) => execFileSync("kubectl", flags, { input, encoding: "utf8", stdio: "pipe" });

/** A cluster named `logs`. No operator runs, so a test does its part with `changeRecord`. */
export async function foundCluster() {
  assert(process.env.KUBECONFIG, "set KUBECONFIG to an API server that tests may use");
  const definition = `--filename=${inRepository("crds/staterecords.ostraca.dev.yaml")}`;
  kubectl(["apply", "--server-side", "--force-conflicts", definition]);
  await eventually(() => kubectl(["wait", "--for=condition=Established", definition]));
  const id = randomBytes(16).toString("hex");
  const namespace = `ostraca-ui-${id}`;
  kubectl(["create", "namespace", namespace]);
  cleanUps.push(() => kubectl(["delete", "namespace", namespace, "--wait=false"]));

  const settings = { persistent: {}, transient: {} };
  const index_defaults = { shards: 1, replicas: 1 };
  const body = JSON.stringify({
    id,
    name: "logs",
    index_defaults,
    copies_may_share_host: false,
    settings,
    members: {},
  });
  const metadata = { namespace, name: "logs.cluster", labels: { "ostraca.dev/cluster": "logs" } };
  const spec = { format: 1, counter: 1, encoding: "Json", body };
  kubectl(
    ["create", "--filename=-"],
    JSON.stringify({ apiVersion: "ostraca.dev/v1alpha1", kind: "StateRecord", metadata, spec }),
  );

  const flags = [
    "--cluster=logs",
    `--namespace=${namespace}`,
    "--transport-listen=127.0.0.1:0",
    `--users-dir=${makeUsers()}`,
  ];
  const swap = (name, change) => {
    const record = JSON.parse(
      kubectl(["get", "staterecord", `logs.${name}`, `--namespace=${namespace}`, "--output=json"]),
    );
    const body = JSON.parse(record.spec.body);
    change(body);
    Object.assign(record.spec, { counter: record.spec.counter + 1, body: JSON.stringify(body) });
    kubectl(["replace", "--filename=-"], JSON.stringify(record));
  };
  return {
    join: (name) => startNode(...flags, `--node-name=${name}`),
    changeRecord: (name, change) => eventually(() => swap(name, change)),
  };
}
