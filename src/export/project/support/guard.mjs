/* global ServiceWorkerContainer */

const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];

/** Hosting platforms add these to a site's own origin to collect telemetry. */
const TELEMETRY_PATHS = ["/cdn-cgi/", "/_vercel/"];

/**
 * @param {string} host
 * @param {string} pattern `*`, a host name, or `*.host` for that host and all below it.
 */
function hostMatches(host, pattern) {
  return pattern === "*" || pattern === host || (pattern.startsWith("*.") && `.${host}`.endsWith(pattern.slice(1)));
}

/** Runs in every document, and shuts the ways out that routing does not see. */
function closeSideChannels() {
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
 * Routing does not see a worker's sockets, so each worker is held at its start until they are mute.
 * @param {import("playwright-core").CDPSession} client
 */
async function muteWorkerSockets(client) {
  const commands = [
    {
      id: 1,
      method: "Runtime.evaluate",
      params: { expression: "WebSocket.prototype.send = () => {}; delete self.WebSocketStream" },
    },
    { id: 2, method: "Runtime.runIfWaitingForDebugger" },
  ];
  client.on("Target.attachedToTarget", ({ sessionId }) => {
    for (const command of commands) {
      // This fails only for a worker that has ended.
      client.send("Target.sendMessageToTarget", { sessionId, message: JSON.stringify(command) }).catch(() => {});
    }
  });
  await client.send("Target.setAutoAttach", {
    autoAttach: true,
    waitForDebuggerOnStart: true,
    filter: [{ type: "worker" }],
  });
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

  /**
   * @param {import("playwright-core").BrowserContext} context
   * @param {import("playwright-core").CDPSession} client
   */
  async install(context, client) {
    await muteWorkerSockets(client);
    await context.addInitScript(`(${closeSideChannels})()`);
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
    const isTelemetry =
      request.resourceType() === "ping" || TELEMETRY_PATHS.some((path) => url.pathname.startsWith(path));
    if (isOwn && !isTelemetry) this.#refusals.push(`Blocked ${request.method()} ${url}: monitors are read-only`);
    return false;
  }
}
