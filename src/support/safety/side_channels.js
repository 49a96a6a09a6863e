/* exported closeSideChannels */

/**
 * Makes the connections that Chrome cannot block for us fail as they would offline.
 * @param {object} settings
 * @param {(connection: string) => void} [settings.report] Lists a blocked connection.
 * @param {string} [settings.socketsLeadTo] A host that Chrome refuses, for where its network rules miss WebSockets.
 */
function closeSideChannels({ report = () => {}, socketsLeadTo }) {
  const scope = /** @type {any} */ (globalThis);

  if (socketsLeadTo) blockWebSockets();
  // A worker does not know yet whether it is a secure context.
  if (scope.isSecureContext !== false) blockWebTransport();
  if (scope.RTCPeerConnection) blockWebRtc();
  if (scope.BackgroundFetchManager) blockBackgroundFetch();

  /**
   * @param {string} name
   * @param {(given: any[]) => any[]} rewrite
   */
  function rewriteConstructorArguments(name, rewrite) {
    scope[name] = new Proxy(scope[name], {
      construct: (native, given, newTarget) => Reflect.construct(native, rewrite(given), newTarget),
    });
    scope[name].prototype.constructor = scope[name];
  }

  function blockWebSockets() {
    rewriteConstructorArguments("WebSocket", ([address, ...rest]) => {
      report(`WebSocket ${String(address).split("?")[0]}`);
      return [`wss://${socketsLeadTo}/`, ...rest];
    });
  }

  function blockWebTransport() {
    class WebTransport {
      /** @param {string | URL} address */
      constructor(address) {
        report(`WebTransport ${String(address).split("?")[0]}`);
        const error = new DOMException("Opening handshake failed.", "NetworkError");
        const failedStream = () => new ReadableStream({ start: (stream) => stream.error(error) });
        this.ready = Promise.reject(error);
        this.ready.catch(() => {});
        this.closed = this.ready;
        this.incomingBidirectionalStreams = failedStream();
        this.incomingUnidirectionalStreams = failedStream();
        this.datagrams = { readable: failedStream(), writable: new WritableStream({ start: () => this.ready }) };
      }
      createBidirectionalStream() {
        return this.ready;
      }
      createUnidirectionalStream() {
        return this.ready;
      }
      close() {}
    }
    const isDocument = "document" in scope;
    // A worker gets Chrome's own class only after this has run, so there is nothing to wrap. Chrome cannot then
    // replace a property that is not configurable.
    Object.defineProperty(scope, "WebTransport", { value: WebTransport, writable: true, configurable: isDocument });
  }

  /** A connection that may only use relays, and is given none, has no address to send from. */
  function blockWebRtc() {
    /** @param {RTCConfiguration} [configuration] */
    const isolated = (configuration) => ({ ...configuration, iceServers: [], iceTransportPolicy: "relay" });
    rewriteConstructorArguments("RTCPeerConnection", ([configuration]) => {
      report("WebRTC connection");
      return [isolated(configuration)];
    });
    scope.webkitRTCPeerConnection &&= scope.RTCPeerConnection;
    const { prototype } = scope.RTCPeerConnection;
    const { setConfiguration } = prototype;
    prototype.setConfiguration = function (/** @type {RTCConfiguration} */ configuration) {
      setConfiguration.call(this, isolated(configuration));
    };
  }

  /** Chrome's download manager makes these requests, with any method. */
  function blockBackgroundFetch() {
    scope.BackgroundFetchManager.prototype.fetch = async () => {
      report("Background Fetch");
      throw new TypeError("This origin does not have permission to start a fetch.");
    };
  }
}
