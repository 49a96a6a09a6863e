/* exported readSight, exactFactsOf */
/* global helpers, isSeen, digestOf, childrenOf, hasContent, markupOf, attributesOf, knownPanelsOf, NO_CONTENT, CONTROLS */

const NEVER_SHOWN = "head, script, style, link, meta, noscript, input[type=hidden i]";
const SHOWS_SOMETHING = "img, svg, input, textarea, button, iframe, video, canvas, template";
/** These draw nothing, and many are made anew for each request. */
const SAYS_NOTHING = /^(data-.*|on.*|aria-(controls|labelledby|describedby|owns)|id|for|name|title|action)$/;

/** @param {string} name */
const saysSomething = (name) => !SAYS_NOTHING.test(name);

/** Also of a template or a frame. @param {any} element @returns {Element[]} */
function innerElementsOf(element) {
  const inner = element.localName === "template" ? element.content : element.contentDocument;
  return (inner ? [...inner.children] : childrenOf(element)).filter((it) => it.localName && !it.matches(NEVER_SHOWN));
}

/** It, and all that it holds. @param {Element} element @returns {Element[]} */
const subtreeOf = (element) => [element, ...innerElementsOf(element).flatMap(subtreeOf)];

/** A digest of each element in it with the one before, which shows a change of order too. @param {Element} root */
function exactFactsOf(root) {
  /** @param {any} element */
  function describe(element) {
    const words = childrenOf(element).map((child) => (child.nodeType === Node.TEXT_NODE ? child.nodeValue : "")).join("");
    return [element.localName, attributesOf(element, saysSomething), element.value, element.checked, helpers.elements.collapse(words)].join();
  }
  const described = subtreeOf(root).map(describe);
  return [...new Set(described.map((own, index) => digestOf(described[index - 1] + own)))];
}

/** The outermost elements that are out of sight, and are no known panel of a control. @param {Sighting[]} seen */
function unseenParts(seen) {
  const seenNodes = new Set(seen.map(({ node }) => node));
  /** @type {Set<Element>} With all that are around those. */
  const showing = new Set();
  for (const { element } of seen) {
    /** @type {Element | null} */
    let outer = element;
    for (; outer && !showing.has(outer); outer = helpers.elements.parentOf(outer)) showing.add(outer);
  }
  const panels = new Set([...showing].filter((it) => it.matches(CONTROLS)).flatMap((control) => knownPanelsOf(control, seenNodes)));
  const holders = [...showing].filter((it) => !NO_CONTENT.has(it.localName) && !(panels.has(it) && it.matches("details:not([open])")));
  const hasSomethingToShow = (/** @type {Element} */ it) => hasContent(it) || it.matches(SHOWS_SOMETHING) || it.querySelector(SHOWS_SOMETHING);
  const parts = holders.flatMap(innerElementsOf).filter((it) => !showing.has(it) && !panels.has(it) && hasSomethingToShow(it));
  return [...parts, ...document.querySelectorAll("head template")];
}

/** See `Sight` in `unseen.rs`. @param {Sighting[]} sightings */
function readSight(sightings) {
  const seen = sightings.filter(isSeen);
  const parts = unseenParts(seen);
  const roughFacts = new Set(parts.flatMap(subtreeOf).flatMap((element) => markupOf(element, saysSomething)));
  return {
    unseen: { rough: [...roughFacts].map(digestOf), exact: parts.flatMap(exactFactsOf) },
    seenImages: seen.flatMap(({ node }) => (node instanceof HTMLImageElement ? node.currentSrc : [])),
  };
}
