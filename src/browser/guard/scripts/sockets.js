/* exported muteSockets */

/**
 * Lets a WebSocket connect and receive, and drops what the page sends on it.
 * @param {string[]} writable Expressions for the addresses that may be sent to.
 * @param {(message: {url: string, protocol: string, awaitsAnAnswer: boolean}) => void} reportDropped
 */
function muteSockets(writable, reportDropped) {
  const HEARTBEAT = /^(\d?|\{\}|.{0,40}\b(ping|pong|heartbeat|keep-?alive)\b.{0,40})$/is;
  const patterns = writable.map((source) => new RegExp(source));
  const { prototype, OPEN } = WebSocket;
  const { send } = prototype;
  // A page's subclass may have getters of its own.
  const { url, readyState } = /** @type {any} */ (Object.getOwnPropertyDescriptors(prototype));
  /** @type {WeakSet<WebSocket>} */
  const listenedTo = new WeakSet();

  /** @param {string} address */
  const isWritable = (address) => patterns.some((it) => it.test(address) || it.test(address.replace("ws", "http")));

  prototype.send = function (data) {
    const address = url.get.call(this);
    // One that is not open sends nothing.
    if (readyState.get.call(this) !== OPEN || isWritable(address)) return send.call(this, data);
    const isHeartbeat = typeof data === "string" && HEARTBEAT.test(data);
    queueMicrotask(() => {
      const awaitsAnAnswer = !isHeartbeat && (listenedTo.has(this) || this.onmessage !== null);
      reportDropped({ url: address, protocol: this.protocol, awaitsAnAnswer });
    });
  };
  prototype.addEventListener = function (/** @type {any[]} */ ...values) {
    if (values[0] === "message") listenedTo.add(this);
    Reflect.apply(EventTarget.prototype.addEventListener, this, values);
  };
  // Chrome gives a worker some classes only later, and cannot then replace a property that is not configurable.
  Object.defineProperty(globalThis, "WebSocketStream", { value: undefined, writable: true, configurable: false });
}
