/* exported findHarm */
/* global helpers, isSeen, memoized, startOf, isControl, identify, landmarksAround, unreadableColours, rgbaOf */

/** @typedef {{harm: string, detail: string}} Harm `diff/harm.rs` knows each by its word. */

const MOST_CONTROLS_TRIED = 500;
const MOST_TEXTS_TRIED = 4000;
const MOST_FAINT_TEXTS_TRIED = 300;
const BAND_HEIGHT = 40;
const MOST_LINES_IN_A_BAND = 200;
/** Arrow keys move among these, and the Tab key reaches only one of them. */
const IN_A_COMPOSITE = ["tablist", "menu", "menubar", "radiogroup", "toolbar", "tree", "grid", "listbox"].map((role) => `[role=${role}] *`).join();

/**
 * Each control and text among `sightings`, with what keeps a visitor from it, if anything does.
 * @param {Sighting[]} sightings @param {boolean} isWholePage
 */
function findHarm(sightings, isWholePage) {
  const still = sightings.filter(({ isMoving }) => !isMoving);
  const controls = still.filter(({ node, element }) => node === element && isControl(element)).slice(0, MOST_CONTROLS_TRIED);
  const isWords = (/** @type {Sighting} */ { node }) => node instanceof Text && /[\p{L}\p{N}]/u.test(node.data);
  // A control that is out of sight says so itself.
  const isOfALostControl = (/** @type {Sighting} */ text) => !isSeen(text) && text.element.closest("a[href], button");
  const texts = still.filter((sighting) => isWords(sighting) && !isOfALostControl(sighting)).slice(0, MOST_TEXTS_TRIED);
  // Boxes are of the page as it was scrolled, so what goes by them comes first.
  const overlapping = overlappingTexts(texts.filter(isSeen));
  const tooWide = isWholePage ? widerThanTheWindow(still) : [];
  const scrolling = rememberScrolling();
  let faintTexts = 0;
  const faintness = memoized((/** @type {Element} */ element) => {
    const text = [...element.childNodes].find((node) => node instanceof Text && /\S/.test(node.data));
    return unreadableColours(element, () => (text && faintTexts++ < MOST_FAINT_TEXTS_TRIED ? layersAt(element, text, scrolling) : null));
  });

  /** @param {Sighting} control @returns {Harm | null} */
  function harmToControl(control) {
    if (!isSeen(control)) return cutOff(control);
    const { element } = control;
    const cover = coverOf(element, element, scrolling);
    if (cover) return { harm: "covered", detail: cover };
    const isSkipped = Reflect.get(element, "tabIndex") < 0 || (element.matches("a:not([href]), div, span") && !element.hasAttribute("tabindex"));
    return isSkipped && !element.matches(IN_A_COMPOSITE) ? { harm: "unreachable", detail: "" } : null;
  }

  /** @param {Sighting} text @returns {Harm | null} */
  function harmToText(text) {
    if (text.seen !== "whole") return cutOff(text);
    if (overlapping.has(text)) return { harm: "overlapped", detail: "" };
    const colours = faintness(text.element);
    if (colours) return { harm: "unreadable", detail: colours };
    const takesClicks = !isWholePage && getComputedStyle(text.element).pointerEvents !== "none";
    const cover = takesClicks && !text.element.closest("a, button") ? coverOf(text.element, text.node, scrolling) : null;
    return cover ? { harm: "hidden", detail: cover } : null;
  }

  try {
    return [
      ...controls.map((control) => finding(control.element, identify(control.element), harmToControl(control))),
      ...texts.map((text) => finding(text.element, { role: "StaticText", name: startOf(text.node.nodeValue ?? "") }, harmToText(text))),
      ...tooWide,
    ];
  } finally {
    scrolling.restore();
  }
}

/** @param {Element} element @param {{role: string, name: string}} identity @param {Harm | null} harm */
function finding(element, identity, harm) {
  const details = harm && { ...harm, label: helpers.elements.describe(element), landmarks: landmarksAround(element).filter((role) => role !== identity.role) };
  return { ...identity, ...details };
}

/** @param {Sighting} sighting @returns {Harm | null} */
function cutOff({ seen, cutBy, element }) {
  const by = cutBy?.by;
  if (!by) return { harm: "off-screen", detail: "" };
  const isMeant = [by, element].map((it) => getComputedStyle(it)).some((style) => style.textOverflow === "ellipsis" || style.webkitLineClamp !== "none");
  return { harm: seen === "nothing" ? "cut-away" : isMeant ? "shortened" : "cut-short", detail: helpers.elements.describe(by) };
}

function rememberScrolling() {
  /** @type {Map<Element, number[]>} */
  const offsets = new Map();
  return {
    /** @param {Element} element @param {ScrollLogicalPosition} block */
    bring(element, block) {
      for (let outer = helpers.elements.parentOf(element); outer && !offsets.has(outer); outer = helpers.elements.parentOf(outer)) {
        offsets.set(outer, [outer.scrollLeft, outer.scrollTop]);
      }
      element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    },
    restore() {
      for (const [element, [left, top]] of offsets) {
        if (element.scrollLeft !== left || element.scrollTop !== top) helpers.picture.jump(element, left, top);
      }
    },
  };
}

/** @param {Node} node */
function linesOf(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return [...(node instanceof Element ? node : range).getClientRects()].filter((box) => box.width > 0 && box.height > 0);
}

/**
 * The middle of the node's first line; null if that is outside the window.
 * @param {Node} node @returns {[number, number] | null}
 */
function middleOf(node) {
  const [box] = linesOf(node);
  if (!box || box.bottom <= 0 || box.top >= innerHeight) return null;
  return [(Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2, (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2];
}

/** From the top down. @param {Node} node */
function elementsOver(node) {
  const middle = middleOf(node);
  return middle ? /** @type {Document} */ (node.getRootNode()).elementsFromPoint(...middle) : [];
}

/** The first of those, which Chrome finds without walking the rest of the page. @param {Node} node */
function topElementOver(node) {
  const middle = middleOf(node);
  return middle && /** @type {Document} */ (node.getRootNode()).elementFromPoint(...middle);
}

/** The element and what is under it. @param {Element} element @param {Node} text @param {ReturnType<typeof rememberScrolling>} scrolling */
function layersAt(element, text, scrolling) {
  if (!elementsOver(text).includes(element)) scrolling.bring(element, "center");
  const layers = elementsOver(text);
  return layers.includes(element) ? layers.slice(layers.indexOf(element)) : null;
}

/**
 * What takes the clicks at the node wherever the page is scrolled to, if something else than its element does.
 * @param {Element} element @param {Node} node @param {ReturnType<typeof rememberScrolling>} scrolling
 */
function coverOf(element, node, scrolling) {
  /** @type {Element | undefined} */
  let cover;
  for (const block of /** @type {const} */ ([null, "center", "end", "start"])) {
    if (block) scrolling.bring(element, block);
    const top = topElementOver(node);
    if (!top) continue;
    if (helpers.elements.holds(element, top) || top.closest("label")?.control === element) return null;
    cover ??= block ? top : undefined;
  }
  if (getComputedStyle(element).pointerEvents === "none") return "pointer-events: none";
  return cover ? helpers.elements.describe(cover) : null;
}

/** Those whose lines lie over another's with no background between. @param {Sighting[]} texts */
function overlappingTexts(texts) {
  /** @type {Set<Sighting>} */
  const overlapping = new Set();
  /** @type {Map<number, {text: Sighting, box: DOMRect}[]>} */
  const bands = new Map();
  const surfaceOf = memoized(/** @returns {Element | null} */ (/** @type {Element | null} */ element) => {
    const style = element && getComputedStyle(element);
    // What scrolls or stays fixed passes over other things by design.
    const isSurface = !style || rgbaOf(style.backgroundColor)[3] > 0.5 || style.backgroundImage !== "none" || /auto|scroll/.test(style.overflow) || /fixed|sticky/.test(style.position);
    return isSurface ? element : surfaceOf(helpers.elements.parentOf(/** @type {Element} */ (element)));
  });
  for (const text of texts.filter(({ seen }) => seen === "whole")) {
    for (const box of linesOf(text.node)) {
      const band = Math.floor((box.top + box.height / 2 + scrollY) / BAND_HEIGHT);
      for (const other of [band - 1, band, band + 1].flatMap((near) => bands.get(near) ?? [])) {
        const isCopy = other.text !== text && other.text.node.nodeValue === text.node.nodeValue;
        if (!isCopy && liesOver(box, other.box) && surfaceOf(text.element) === surfaceOf(other.text.element)) overlapping.add(text).add(other.text);
      }
      const lines = bands.get(band) ?? [];
      if (lines.length < MOST_LINES_IN_A_BAND) bands.set(band, [...lines, { text, box }]);
    }
  }
  return overlapping;
}

/** @param {DOMRect} one @param {DOMRect} other */
function liesOver(one, other) {
  const width = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  const height = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  const smaller = Math.min(one.height, other.height);
  return height > smaller / 2 && width > smaller / 2 && Math.max(one.height, other.height) < 3 * smaller;
}

/** The first element that reaches furthest, if the page scrolls sideways. @param {Sighting[]} sightings */
function widerThanTheWindow(sightings) {
  const { scrollWidth, clientWidth } = helpers.picture.pageScroller();
  const isLocked = [document.documentElement, document.body].some((it) => it && /hidden|clip/.test(getComputedStyle(it).overflowX));
  if (isLocked || scrollWidth <= clientWidth + 2) return [];
  const reachOf = (/** @type {Sighting} */ { box }) => Math.round(Math.max(box.right + scrollX, clientWidth - box.left - scrollX));
  const widest = sightings.find((sighting) => Math.abs(reachOf(sighting) - scrollWidth) <= 2);
  const element = widest?.element ?? document.documentElement;
  return [finding(element, { role: identify(element).role, name: "" }, { harm: "sideways", detail: `${widest ? reachOf(widest) : scrollWidth}` })];
}
