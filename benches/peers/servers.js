// Loopback servers that remember what they were asked for.

import { once } from "node:events";
import { createServer } from "node:http";

import { requirePeer } from "./install.js";

/**
 * @typedef {import("node:http").RequestListener} Handler
 * @typedef {{ url: string, requested: Set<string> }} Server
 */

/**
 * An ordinary static server, with Last-Modified and conditional requests.
 * @param {string} folder
 * @param {number} delay Milliseconds before each response.
 * @returns {Handler}
 */
export function staticFiles(folder, delay) {
  const serve = requirePeer("serve-static")(folder, { cacheControl: false, dotfiles: "allow" });
  /** @type {Handler} */
  const answer = (request, response) => serve(request, response, () => response.writeHead(404).end());
  return delay === 0 ? answer : (request, response) => setTimeout(answer, delay, request, response);
}

/**
 * Serves each handler for as long as `work` takes.
 * @template T
 * @param {Handler[]} handlers
 * @param {(servers: Server[]) => Promise<T>} work
 */
export async function withServers(handlers, work) {
  const started = await Promise.all(handlers.map(start));
  try {
    return await work(started);
  } finally {
    for (const { listener } of started) listener.close().closeAllConnections();
  }
}

/**
 * Does `work`, and fails unless it asked every server for every path.
 * @template T
 * @param {Server[]} servers
 * @param {string[]} paths Without the leading slash.
 * @param {() => Promise<T>} work
 */
export async function requesting(servers, paths, work) {
  for (const { requested } of servers) requested.clear();
  const result = await work();
  for (const { url, requested } of servers) {
    const missed = paths.find((path) => !requested.has(encodeURI(`/${path}`)));
    if (missed) throw new Error(`${url}/${missed} was never requested`);
  }
  return result;
}

/** @param {Handler} handler */
async function start(handler) {
  /** @type {Set<string>} */
  const requested = new Set();
  const listener = createServer((request, response) => {
    requested.add(request.url ?? "");
    handler(request, response);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  return { url: `http://127.0.0.1:${port}`, requested, listener };
}
