/* exported closeSockets */

/**
 * Makes a worker's sockets fail as they would offline. Chrome's network rules do not reach those of a shared worker.
 * @param {string[]} schemes
 */
function closeSockets(schemes) {
  // Chrome refuses this port without touching the network.
  const NOWHERE = "wss://127.0.0.1:1/";
  const scope = /** @type {any} */ (globalThis);
  for (const name of ["WebSocket", "WebSocketStream"].filter((name) => name in scope)) {
    scope[name] = new Proxy(scope[name], {
      construct(native, [address, ...rest], kind) {
        const scheme = new URL(address, location.href).protocol.replace("http", "ws").slice(0, -1);
        return Reflect.construct(native, [schemes.includes(scheme) ? NOWHERE : address, ...rest], kind);
      },
    });
    scope[name].prototype.constructor = scope[name];
  }
}
