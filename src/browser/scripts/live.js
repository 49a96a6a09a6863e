/* exported installLiveState */

/**
 * What scripts have done to a document that its markup does not show.
 * @param {ReturnType<typeof installSettling>} settling
 * @param {ReturnType<typeof installElements>} elements
 * @param {ReturnType<typeof installScrolling>} scrolling
 */
function installLiveState(settling, elements, scrolling) {
  const STATES = [":focus", ":indeterminate", ":invalid", ":modal", ":popover-open", ":target", ":not(:defined)"];
  const INPUT_EVENT = /click|^(mouse|pointer|touch|key|focus|toggle|change)/;
  const WIDTH_WITHOUT_A_VIEWPORT_TAG = 980;
  const WIDEST_LAYOUT = 10000;
  const { after } = settling;

  /** @type {WeakSet<CSSStyleSheet>} Those that may no longer be what their text says. */
  const touchedSheets = new WeakSet();
  /** @type {Set<string>} */
  const mediaQueries = new Set();
  /** @type {WeakMap<object, [string, unknown][]>} */
  const listeners = new WeakMap();
  let hasHiddenState = false;

  /** The width that a phone of this size lays the page out at. @param {{width: number, height: number}} phone */
  function widthOnAPhone(phone) {
    const asked = [...document.querySelectorAll("meta[name=viewport i]")].at(-1)?.getAttribute("content")?.toLowerCase() ?? "";
    const values = new Map(Array.from(asked.matchAll(/([a-z-]+)\s*=\s*([^\s,;]+)/g), ([, name, value]) => [name, value]));
    const [initial, greatest] = ["initial-scale", "maximum-scale"].map((name) => parseFloat(values.get(name) ?? "") || Infinity);
    const width = values.get("width") ?? "";
    const named = width === "device-width" ? phone.width : width === "device-height" ? phone.height : parseFloat(width);
    const least = named || (initial === Infinity ? WIDTH_WITHOUT_A_VIEWPORT_TAG : 0);
    // A page is widened to fill the screen at its scale.
    return Math.floor(Math.min(Math.max(least, phone.width / Math.min(initial, greatest), 1), WIDEST_LAYOUT));
  }

  /** @param {CSSStyleSheet} sheet */
  function touch(sheet) {
    touchedSheets.add(sheet);
    hasHiddenState ||= sheet.ownerRule !== null;
  }

  for (const name of ["insertRule", "deleteRule", "addRule", "removeRule"]) after(CSSStyleSheet.prototype, name, touch);
  for (const name of ["cssRules", "rules"]) {
    const property = Object.getOwnPropertyDescriptor(CSSStyleSheet.prototype, name) ?? {};
    after(property, "get", touch);
    Object.defineProperty(CSSStyleSheet.prototype, name, property);
  }
  const hideState = () => void (hasHiddenState = true);
  after(HTMLElement.prototype, "attachInternals", hideState);
  after(CSS, "registerProperty", hideState);
  after(window.Worklet?.prototype, "addModule", hideState);
  after(Object.getPrototypeOf(document.fonts), "add", hideState);
  after(window, "matchMedia", (_, [query]) => mediaQueries.add(String(query)));
  after(EventTarget.prototype, "addEventListener", (target, [type, listener]) => {
    if (!INPUT_EVENT.test(type)) return;
    const known = listeners.get(target ?? window) ?? [];
    listeners.set(target ?? window, known);
    known.push([type, listener]);
  });

  /** A file goes by its address, unless a script has had its rules. @param {CSSStyleSheet} sheet @param {number} root */
  function describeSheet(sheet, root) {
    const { href, ownerNode } = sheet;
    const place = { root, media: sheet.media.mediaText, url: href ?? document.baseURI };
    if (ownerNode && !touchedSheets.has(sheet)) return { ...place, text: href ? null : ownerNode.textContent };
    const text = Array.from(sheet.cssRules, (rule) => rule.cssText).join("\n");
    // Chrome writes no value for the parts of a shorthand that has a variable in it and is partly overridden.
    hasHiddenState ||= /[{;] [a-z][a-z-]*: ;/.test(text);
    return { ...place, text };
  }

  function sheets() {
    return [document, ...settling.shadowRoots].flatMap((root, index) => {
      const enabled = [...root.styleSheets, ...root.adoptedStyleSheets].filter((sheet) => !sheet.disabled);
      return enabled.map((sheet) => describeSheet(sheet, index));
    });
  }

  /** @param {Element[]} all */
  function stateOf(all) {
    const places = new Map(all.map((element, index) => [element, index]));
    const inStates = STATES.map((selector) => settling.queryAll(selector).map((element) => places.get(element)));
    const animations = [document, ...settling.shadowRoots].flatMap((root) => root.getAnimations());
    const courses = animations.map(({ effect, playState, playbackRate, currentTime }) => {
      const keyframes = /** @type {KeyframeEffect} */ (effect);
      const place = keyframes.target && places.get(keyframes.target);
      const stoppedAt = playState === "paused" ? String(currentTime) : playState;
      return [place, keyframes.pseudoElement, keyframes.getKeyframes(), keyframes.getTiming(), playbackRate, stoppedAt];
    });
    // No box tells how far these are scrolled.
    const offsets = settling.queryAll("input, textarea, select").map((field) => [field.scrollLeft, field.scrollTop]);
    return JSON.stringify([inStates, courses, offsets, String(getSelection()), document.compatMode, document.designMode]);
  }

  /** @param {{width: number, height: number}} phone @param {boolean} isOnIt */
  function read(phone, isOnIt) {
    const all = settling.adoptShadowRoots(elements.all());
    const described = sheets();
    // ARIA attributes are empty where a script gave elements in place of ids.
    const hasUnseenNames = settling.queryAll('[aria-labelledby=""]').length > 0;
    return {
      sheets: described,
      scriptUrls: settling.queryAll("script").map((script) => Reflect.get(script, "src") ?? ""),
      state: stateOf(all),
      templates: settling.queryAll("template").map((template) => template.innerHTML),
      mediaQueries: [...mediaQueries],
      phoneWidth: isOnIt && document.scrollingElement ? document.scrollingElement.clientWidth : widthOnAPhone(phone),
      hasHiddenState: hasHiddenState || hasUnseenNames || CSS.highlights.size > 0 || scrolling.effects.dropsRows,
      growsByScrolling: scrolling.effects.addsContent,
    };
  }

  return { read, listenersOf: (/** @type {object} */ target) => listeners.get(target) ?? [] };
}
