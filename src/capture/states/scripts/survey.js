/* exported helpers, survey, isSeen, memoized, digestOf, startOf, childrenOf, NO_CONTENT */

/** @typedef {{left: number, top: number, right: number, bottom: number}} Edges In the window, as it is scrolled. */
/** @typedef {Edges & {by: Element | null}} Clip `by` is null for the edges of the screen. */
/** @typedef {{style: CSSStyleDeclaration, clips: Clip[], around: Surroundings | null}} Surroundings An element, as its children have it. */

/**
 * An element or a text that has a box and is not transparent.
 * @typedef {object} Sighting
 * @property {Element | Text} node
 * @property {Element} element The node, or the element whose text it is.
 * @property {DOMRect} box
 * @property {"whole" | "part" | "nothing"} seen How much of it a visitor can scroll to.
 * @property {Clip | undefined} cutBy
 * @property {boolean} isMoving
 */

/**
 * @type {{clock: ReturnType<typeof installClock>, settling: ReturnType<typeof installSettling>,
 *   elements: ReturnType<typeof installElements>, picture: ReturnType<typeof installPicture>,
 *   live: ReturnType<typeof installLiveState>}}
 */
const helpers = Reflect.get(window, Symbol.for("journeys"));

/** Less than this, in pixels, shows nothing. It is how text is kept for screen readers alone. */
const SLIVER = 2;
/** Letters need neither the last pixels of their box, nor the space above and below them. */
const SPARE_WIDTH = 4;
const SPARE_SHARE_OF_A_LINE = 0.35;
const LONGEST_NAME = 60;
const NO_CONTENT = new Set(["select", "textarea", "svg", "math", "video", "audio", "canvas", "iframe", "object"]);

/** @param {Sighting} sighting */
const isSeen = (sighting) => sighting.seen !== "nothing";

/** @template K, V @param {(key: K) => V} compute @returns {(key: K) => V} */
function memoized(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known.get(key) : known.set(key, compute(key)).get(key));
}

/** Ends between words, since half a secret would not be known as one and hidden. @param {string} text */
function startOf(text) {
  const characters = [...helpers.elements.collapse(text).slice(0, 4 * LONGEST_NAME)];
  const start = characters.slice(0, LONGEST_NAME).join("");
  return characters.length > LONGEST_NAME ? start.replace(/[!-~]*$/, "").trim() : start;
}

/** The same on both sites for the same text. @param {string} text */
function digestOf(text) {
  const plain = text.replaceAll(location.origin, "");
  let [high, low] = [0x811c9dc5, plain.length];
  for (let index = 0; index < plain.length; index++) {
    high = Math.imul(high ^ plain.charCodeAt(index), 0x01000193);
    low = (Math.imul(low, 31) + (high >>> 7)) | 0;
  }
  return (high >>> 0) * 2 ** 20 + (low >>> 12);
}

/** Everything that is laid out and could be seen, in the order in which it is shown, through shadow trees. */
function survey() {
  if (!document.documentElement) return [];
  /** @type {Sighting[]} */
  const sightings = [];
  const [range, page] = [document.createRange(), pageClip()];
  const running = helpers.settling.animations().map((animation) => /** @type {KeyframeEffect} */ (animation.effect));
  const moving = new Set(running.filter((effect) => effect.getTiming().iterations === Infinity).map((effect) => effect.target));

  /** @param {Element | Text} node @param {Element} element @param {DOMRect} box @param {Clip[]} clips @param {boolean} isMoving */
  function add(node, element, box, clips, isMoving) {
    if (box.width < SLIVER || box.height < SLIVER) return;
    const spareOfALine = () => parseFloat(getComputedStyle(element).fontSize) * SPARE_SHARE_OF_A_LINE;
    const hiding = clips.find((clip) => !overlaps(box, clip));
    const cutBy = hiding ?? clips.find((clip) => !fits(box, clip, SPARE_WIDTH) && (node === element || !fits(box, clip, spareOfALine())));
    sightings.push({ node, element, box, seen: hiding ? "nothing" : cutBy ? "part" : "whole", cutBy, isMoving });
  }

  /**
   * Reading a style takes most of the time, so each is read only where it decides something.
   * @param {Element} element @param {Surroundings | null} around @param {boolean} isInMoving
   */
  function visit(element, around, isInMoving) {
    const style = getComputedStyle(element);
    if (!element.checkVisibility() && style.display !== "contents") return;
    // A transparent checkbox often lies over what stands for it.
    if (around && style.opacity === "0" && element.localName !== "input") return;
    const [box, isMoving] = [element.getBoundingClientRect(), isInMoving || moving.has(element)];
    const clips = clipsOf(element, style.position, around);
    const isVisible = style.visibility === "visible";
    if (isVisible && around) add(element, element, box, clips, isMoving);
    const children = NO_CONTENT.has(element.localName) ? [] : childrenOf(element);
    if (children.length === 0) return;

    const clipsItself = around && style.overflow !== "visible" && element !== document.body && !/^(inline|contents)$/.test(style.display);
    const inside = { style, clips: clipsItself ? clipsInside(element, style, box, clips) : clips, around };
    const showsText = isVisible && !(element.localName === "details" && !element.hasAttribute("open"));
    for (const child of children) {
      if (child instanceof Element) visit(child, inside, isMoving);
      else if (child instanceof Text && showsText && /\S/.test(child.data)) {
        range.selectNodeContents(child);
        add(child, element, range.getBoundingClientRect(), inside.clips, isMoving);
      }
    }
  }

  /**
   * A positioned box escapes the clips between it and the box that places it.
   * @param {Element} element @param {string} position @param {Surroundings | null} around
   */
  function clipsOf(element, position, around) {
    if (position !== "fixed" && position !== "absolute") return around?.clips ?? [page];
    for (let outer = element.matches(":modal, :popover-open") ? null : around; outer; outer = outer.around) {
      const { style } = outer;
      if ((position === "absolute" && style.position !== "static") || style.transform !== "none" || style.filter !== "none") return outer.clips;
    }
    return [position === "fixed" ? screenClip() : page];
  }

  visit(document.documentElement, null, false);
  return sightings;
}

/** @param {Element} element @returns {Node[]} */
function childrenOf(element) {
  const children = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (children.length > 0) return children;
  for (let child = (element.shadowRoot ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/** @returns {Clip} */
const screenClip = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight, by: null });

/** A page scrolls away from its start, and never before it. @returns {Clip} */
function pageClip() {
  const root = document.documentElement;
  const isLocked = [root, document.body].some((element) => element && /hidden|clip/.test(getComputedStyle(element).overflowX));
  const [left, right] = [-scrollX, root.clientWidth - scrollX];
  const isRightToLeft = getComputedStyle(document.body ?? root).direction === "rtl";
  const open = isLocked ? {} : isRightToLeft ? { left: -Infinity } : { right: Infinity };
  return { left, right, top: -scrollY, bottom: Infinity, by: null, ...open };
}

/**
 * What an element scrolls can be brought into it, and so past the clips around it.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {DOMRect} box @param {Clip[]} outer @returns {Clip[]}
 */
function clipsInside(element, style, box, outer) {
  const { left, top, right, bottom } = box;
  const own = { left, top, right, bottom, by: element };
  if (!outer.every((clip) => overlaps(box, clip)) || !overlaps(box, own)) return [...outer, own];
  const [freeWidth, freeHeight] = [{ left: -Infinity, right: Infinity }, { top: -Infinity, bottom: Infinity }];
  /** @param {RegExp} overflow */
  const freeWhere = (overflow) => ({ ...(overflow.test(style.overflowX) && freeWidth), ...(overflow.test(style.overflowY) && freeHeight) });
  const scrolled = freeWhere(/auto|scroll/);
  return [...outer.map((clip) => ({ ...clip, ...scrolled })), { ...own, ...freeWhere(/auto|scroll|visible/) }];
}

/** @param {Edges} one @param {Edges} other */
function overlaps(one, other) {
  const width = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  return width >= SLIVER && Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) >= SLIVER;
}

/** @param {Edges} box @param {Edges} clip @param {number} spareHeight */
function fits(box, clip, spareHeight) {
  const fitsAcross = box.left >= clip.left - SPARE_WIDTH && box.right <= clip.right + SPARE_WIDTH;
  return fitsAcross && box.top >= clip.top - spareHeight && box.bottom <= clip.bottom + spareHeight;
}
