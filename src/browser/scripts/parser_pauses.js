/* exported hideParserPauses */

/**
 * Chrome's parser pauses when the network does, and after 10 ms of work. A page's observer would then see half of an
 * element on one site and all of it on the other. Here it hears of new nodes only at a script, and when parsing ends.
 */
function hideParserPauses() {
  /** @type {Map<MutationObserver, {callback: MutationCallback, records: MutationRecord[]}>} */
  const held = new Map();
  let isAtAScript = false;

  function deliver() {
    for (const [observer, { callback, records }] of held) {
      held.delete(observer);
      try {
        callback.call(observer, records, observer);
      } catch (error) {
        reportError(error);
      }
    }
  }

  // It is older than the page's observers, and so is called before them.
  const scripts = new MutationObserver((records) => {
    isAtAScript = records.some(({ addedNodes }) => [...addedNodes].some((node) => node.nodeName === "SCRIPT"));
    if (isAtAScript) queueMicrotask(() => ((isAtAScript = false), deliver()));
  });

  /** @param {MutationCallback} callback @returns {MutationCallback} */
  const holding = (callback) => (fresh, observer) => {
    const records = [...(held.get(observer)?.records ?? []), ...fresh];
    const mayBeAPause = document.readyState === "loading" && !isAtAScript && !document.currentScript;
    if (mayBeAPause && records.some(({ type, target }) => type === "childList" && target.isConnected)) {
      held.set(observer, { callback, records });
    } else {
      held.delete(observer);
      callback.call(observer, records, observer);
    }
  };

  const { prototype } = MutationObserver;
  const { disconnect, takeRecords } = prototype;
  prototype.disconnect = function () {
    held.delete(this);
    disconnect.call(this);
  };
  prototype.takeRecords = function () {
    const records = [...(held.get(this)?.records ?? []), ...takeRecords.call(this)];
    held.delete(this);
    return records;
  };
  window.MutationObserver = new Proxy(MutationObserver, {
    construct(target, [callback], kind) {
      const isEarly = document.readyState === "loading" && typeof callback === "function";
      if (isEarly) scripts.observe(document, { childList: true, subtree: true });
      return Reflect.construct(target, [isEarly ? holding(callback) : callback], kind);
    },
  });
  document.addEventListener("readystatechange", () => (scripts.disconnect(), deliver()));
}
