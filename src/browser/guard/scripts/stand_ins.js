/* exported watchStandIns */

/**
 * Tells when a page uses the stand-in that a blocked write was answered with.
 *
 * Libraries parse every answer, wanted or not. So JSON counts as used only once something looks inside it, and the
 * status only if the page's content changes on the spot.
 *
 * @param {string} mark The status text of a stand-in, which its body has too.
 * @param {(url: string) => void} reportUse
 */
function watchStandIns(mark, reportUse) {
  const scope = /** @type {any} */ (globalThis);
  // The class that the page gets later holds its records back while the document is parsed.
  const { MutationObserver } = scope;
  /** Promise callbacks in a row, which is far more than a library puts between an answer and its caller. */
  const ON_THE_SPOT = 100;
  /** @type {Set<string>} The addresses of the stand-ins that were handed out as text, and not yet parsed. */
  const unparsed = new Set();
  let latest = "";

  async function spotEnds() {
    for (let turn = 0; turn < ON_THE_SPOT; turn++) await null;
  }

  /** @param {string} url */
  function watchedJson(url) {
    const use = () => reportUse(url);
    return new Proxy({}, {
      // Every promise asks its value for `then`.
      get: (json, key) => (typeof key === "string" && key !== "then" && !(key in json) && use(), Reflect.get(json, key)),
      has: (json, key) => (use(), key in json),
      ownKeys: () => (use(), []),
    });
  }

  /** @param {string} url @param {unknown} body */
  function handOut(url, body) {
    if (typeof body === "string") watchText(url);
    else if (body && Object.hasOwn(body, mark)) return watchedJson(url);
    else reportUse(url);
    return body;
  }

  /** @param {string} url */
  async function watchText(url) {
    if (!latest) watchParsing();
    unparsed.add((latest = url));
    await spotEnds();
    if (unparsed.delete(url)) reportUse(url);
  }

  function watchParsing() {
    const { parse } = JSON;
    JSON.parse = (text, reviver) => {
      if (typeof text !== "string" || !text.startsWith(`{"${mark}"`)) return parse(text, reviver);
      unparsed.delete(latest);
      return watchedJson(latest);
    };
  }

  /** @param {string} url */
  async function watchContent(url) {
    if (!scope.document) return;
    const changes = new MutationObserver(() => reportUse(url));
    changes.observe(document, { subtree: true, childList: true, characterData: true });
    await spotEnds();
    changes.disconnect();
  }

  /**
   * Passes what a stand-in's methods and getters give through `watch`.
   * @param {any} owner @param {string[]} names @param {(url: string, given: any) => unknown} watch
   */
  function intercept(owner, names, watch) {
    for (const name of names.filter((name) => owner && name in owner)) {
      const property = /** @type {any} */ (Object.getOwnPropertyDescriptor(owner, name));
      const part = property.get ? "get" : "value";
      property[part] = new Proxy(property[part], {
        apply(native, answer, values) {
          const given = Reflect.apply(native, answer, values);
          return answer.statusText === mark ? watch(answer.url ?? answer.responseURL, given) : given;
        },
      });
      Object.defineProperty(owner, name, property);
    }
  }

  const [response, request] = [scope.Response?.prototype, scope.XMLHttpRequest?.prototype];
  intercept(response, ["json", "text"], (url, read) => read.then((/** @type {unknown} */ body) => handOut(url, body)));
  intercept(response, ["body", "arrayBuffer", "blob", "bytes", "formData"], (url, given) => (reportUse(url), given));
  intercept(request, ["response", "responseText"], (url, body) => body && handOut(url, body));
  for (const owner of [response, request]) intercept(owner, ["ok", "status"], (url, given) => (watchContent(url), given));
}
