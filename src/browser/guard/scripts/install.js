/* exported installGuard */
/* global closeSideChannels, muteSockets, watchStandIns */

/**
 * Runs in every frame and worker of a read-only run, before any other script.
 * @param {{binding: string, unreachable: string, isSharedWorker: boolean, writable: string[], standIn: string}} settings
 */
function installGuard({ binding, unreachable, isSharedWorker, writable, standIn }) {
  const scope = /** @type {any} */ (globalThis);
  const [tell, { stringify }] = [scope[binding], JSON];
  delete scope[binding];
  /** @param {object} report A `ScriptReport`. */
  const report = (report) => tell?.(stringify(report));

  closeSideChannels({ report: (connection) => report({ connection }), socketsLeadTo: isSharedWorker ? unreachable : "" });
  muteSockets(writable, (message) => report({ message }));
  watchStandIns(standIn, (usedStandIn) => report({ usedStandIn }));
}
