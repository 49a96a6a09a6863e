// `.http` files against two servers. httpyac only sends the requests; journeys also compares the responses.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { peerFile, peerVersion } from "../install.js";
import { duration, interleaved, memory, speedUp, table, timed, times } from "../measure.js";
import { requesting, withServers } from "../servers.js";
import { compare, newProject } from "../tools/journeys.js";

/**
 * @typedef {object} Workload
 * @property {string} title
 * @property {string[][]} files The paths that each file requests.
 * @property {((path: string) => string | Buffer)[]} bodies The baseline's and the target's.
 * @property {number} changes
 */

const HTTPYAC_PARALLEL = "8";

/** @param {number} id */
function order(id) {
  return {
    id,
    customer: `Customer ${id % 9973}`,
    total: (id * 37) % 5000,
    paid: id % 3 > 0,
    tags: ["tea", `lot-${id}`],
  };
}

/** @returns {Workload} */
function manyRequests() {
  const paths = (/** @type {number} */ file) => Array.from({ length: 50 }, (_, index) => `orders/${file * 50 + index}`);
  const body = (/** @type {string} */ path) => JSON.stringify(order(Number(path.split("/").pop())));
  const files = Array.from({ length: 20 }, (_, file) => paths(file));
  return { title: "1,000 small requests in 20 files", files, bodies: [body, body], changes: 0 };
}

/** @returns {Workload} */
function largeBodies() {
  const changes = 10;
  const orders = Array.from({ length: 540_000 }, (_, id) => order(id));
  const edited = orders.map((old) => (old.id % (orders.length / changes) === 7 ? { ...old, total: -old.id } : old));
  const bodies = [orders, edited].map((list) => Buffer.from(JSON.stringify({ orders: list })));
  const title = `${Math.round(bodies[0].length / 1e6)} MB of JSON with ${changes} changes`;
  return { title, files: [["orders"]], bodies: bodies.map((body) => () => body), changes };
}

/**
 * @param {Workload} workload
 * @param {number} rounds
 */
function race({ title, files, bodies, changes }, rounds) {
  const cwd = newProject("http");
  for (const [index, paths] of files.entries()) {
    const requests = paths.map((path) => `###\nGET {{host}}/${path}\n`);
    writeFileSync(join(cwd, `journeys/compare/${index}.http`), requests.join("\n"));
  }
  /** @type {import("../servers.js").Handler[]} */
  const handlers = bodies.map((body) => (request, response) => {
    response.setHeader("content-type", "application/json").end(body(request.url ?? ""));
  });
  const paths = files.flat();

  return withServers(handlers, (servers) => {
    const urls = servers.map(({ url }) => url);
    const journeys = async () => {
      const { report, ...cost } = await compare(urls, { cwd, exits: [changes > 0 ? 1 : 0] });
      const responses = report.outcomes.reduce((sum, { compared }) => sum + compared.responses, 0);
      const found = report.changes.flatMap(({ occurrences }) => occurrences).reduce((sum, { count }) => sum + count, 0);
      assert.deepEqual({ responses, found }, { responses: paths.length, found: changes });
      return cost;
    };
    const send = [process.execPath, peerFile("httpyac/bin/httpyac.js"), "send", "journeys/compare/*.http", "--all"];
    const quickly = ["--output", "none", "--raw", "--parallel", HTTPYAC_PARALLEL];
    const httpyacOnBoth = async () => {
      const sides = urls.map((url) => timed([...send, ...quickly, "--var", `host=${url}`], { cwd, exits: [0] }));
      const [baseline, target] = await Promise.all(sides);
      return { seconds: Math.max(baseline.seconds, target.seconds), megabytes: baseline.megabytes + target.megabytes };
    };
    return interleaved(title, rounds, {
      journeys: () => requesting(servers, paths, journeys),
      httpyac: () => requesting(servers, paths, httpyacOnBoth),
    });
  });
}

/** @param {number} rounds */
export async function httpSuite(rounds) {
  const rows = [];
  for (const workload of [manyRequests(), largeBodies()]) {
    const costs = await race(workload, rounds);
    rows.push([workload.title, ...costs.map((cost) => `${duration(cost)}, ${memory(cost)}`), times(speedUp(costs))]);
  }
  const headings = ["Work on each of two servers", "journeys", `httpyac ${peerVersion("httpyac")}`, "Speed-up"];
  return `${table(headings, rows)}\n\nhttpyac runs once for each server, both at the same time, and compares nothing.`;
}
