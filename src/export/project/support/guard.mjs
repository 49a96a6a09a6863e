/* global ServiceWorkerContainer, Worker */

import { SAFE_METHODS, SIDE_CHANNELS_SCRIPT, TELEMETRY } from "./policy.js";

/**
 * @param {string} host
 * @param {string} pattern `*`, a host name, or `*.host` for that host and all below it.
 */
function hostMatches(host, pattern) {
  return pattern === "*" || pattern === host || (pattern.startsWith("*.") && `.${host}`.endsWith(pattern.slice(1)));
}

/** Runs in every document, and shuts the ways out that `journeys` intercepts and Playwright's routing does not see. */
function closeUnroutedChannels() {
  for (const name of ["SharedWorker", "WebSocketStream", "fetchLater"]) Reflect.deleteProperty(globalThis, name);
  if (globalThis.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new Promise(() => {});
  // Beacons and keepalive requests outlive their page, and routing ends with the page.
  Navigator.prototype.sendBeacon = () => true;
  const send = globalThis.fetch;
  globalThis.fetch = function (resource, options) {
    const request = resource instanceof Request ? resource : undefined;
    const method = (options?.method ?? request?.method ?? "GET").toUpperCase();
    const isBeacon = method !== "GET" && (options?.keepalive ?? request?.keepalive);
    return isBeacon ? Promise.resolve(new Response(null, { status: 204 })) : send(resource, options);
  };
}

/**
 * Routing does not see a worker's sockets, so every worker's script gets a first line that mutes them.
 * This runs in each document, and is that line too.
 * @param {string} mark Added to a script's URL, for routing to put the line in.
 * @param {string} prelude More code for that line.
 */
function muteWorkerSockets(mark, prelude) {
  const firstLine = `${prelude}(${muteWorkerSockets})(...${JSON.stringify([mark, prelude])});\n`;
  const isWorker = !("document" in globalThis);
  if (isWorker) {
    WebSocket.prototype.send = () => {};
    Reflect.deleteProperty(globalThis, "WebSocketStream");
  }
  /** @type {Map<string, Blob>} */
  const blobs = new Map();
  const { createObjectURL, revokeObjectURL } = URL;
  URL.createObjectURL = (source) => {
    const url = createObjectURL(source);
    if (source instanceof Blob) blobs.set(url, source);
    return url;
  };
  URL.revokeObjectURL = (url) => (blobs.delete(url), revokeObjectURL(url));

  /** @param {URL} url @param {boolean} isModule */
  function muted(url, isModule) {
    // Routing does not see the script of a worker's worker.
    if (!isWorker && url.protocol.startsWith("http")) return Object.assign(url, { search: url.search + mark });
    const load = `${isModule ? "await import" : "importScripts"}(${JSON.stringify(url)})`;
    return createObjectURL(new Blob([firstLine, blobs.get(url.href) ?? load], { type: "text/javascript" }));
  }
  globalThis.Worker = new Proxy(Worker, {
    construct(target, [script, options], kind) {
      const url = new URL(script, globalThis.document?.baseURI ?? globalThis.location.href);
      return Reflect.construct(target, [muted(url, options?.type === "module"), options], kind);
    },
  });
}

const WORKER_MARK = "&journeys-worker";
const CLOSE_SIDE_CHANNELS = `(() => {${SIDE_CHANNELS_SCRIPT}\ncloseSideChannels({})})();`;
const GUARD_SCRIPT = `${CLOSE_SIDE_CHANNELS}(${muteWorkerSockets})(...${JSON.stringify([WORKER_MARK, CLOSE_SIDE_CHANNELS])});\n`;

/** @param {import("playwright-core").Route} route */
async function serveMutedWorker(route) {
  try {
    const response = await route.fetch({ url: route.request().url().replace(WORKER_MARK, "").replace(/\?$/, "") });
    await route.fulfill({ response, body: GUARD_SCRIPT + (await response.text()) });
  } catch {
    // This fails too if the page has closed.
    await route.abort().catch(() => {});
  }
}

/** Keeps a browser context read-only and within the journey's allow list. */
export class Guard {
  /** @type {string[]} */
  #refusals = [];

  /**
   * @param {URL} base
   * @param {{ domain: string, allow?: string[] }} hosts Writes to `domain` fail the step; others are only stopped.
   */
  constructor(base, { domain, allow }) {
    this.ownHosts = [base.hostname, `*.${domain}`];
    this.allowedHosts = allow ? [base.hostname, ...allow] : ["*"];
  }

  /** @param {import("playwright-core").BrowserContext} context */
  async install(context) {
    await context.addInitScript(`${GUARD_SCRIPT}(${closeUnroutedChannels})()`);
    // Chrome takes a script that routing served to be from the internet, even on a private site.
    // This also denies every other permission, among them the one that Chrome needs to upload reports.
    await context.grantPermissions(["local-network-access"]);
    await context.route((url) => url.search.endsWith(WORKER_MARK), serveMutedWorker);
    await context.routeWebSocket(/./, (socket) => {
      socket.onMessage(() => {});
      if (this.#allows(new URL(socket.url()))) socket.connectToServer();
    });
    await context.route(/./, (route) =>
      this.#admits(route.request()) ? route.fallback() : route.abort("blockedbyclient"),
    );
  }

  /**
   * Fails for what was refused since the last check.
   * @param {URL} location Where the page is, which a redirect can change unseen by routing.
   */
  check(location) {
    if (location.protocol.startsWith("http") && !this.#allows(location))
      this.#refusals.push(`Left the allowed hosts for ${location}`);
    if (this.#refusals.length > 0) throw new Error(this.#refusals.splice(0).join("\n"));
  }

  /** @param {URL} url */
  #allows(url) {
    return this.allowedHosts.some((pattern) => hostMatches(url.hostname, pattern));
  }

  /** @param {import("playwright-core").Request} request */
  #admits(request) {
    const url = new URL(request.url());
    if (SAFE_METHODS.includes(request.method())) return this.#allows(url);
    const isOwn = this.ownHosts.some((pattern) => hostMatches(url.hostname, pattern));
    const isTelemetry = ["ping", "cspreport"].includes(request.resourceType()) || TELEMETRY.test(url.pathname);
    if (isOwn && !isTelemetry) this.#refusals.push(`Blocked ${request.method()} ${url}: monitors are read-only`);
    return false;
  }
}
