/* exported readHiddenText, readTooltips */
/* global absolute, collapse */

const NO_TEXT = "script, style, noscript, template, head, select, datalist, textarea, iframe, object, video, audio, canvas, svg, math";
const INLINE = /^(a|abbr|b|bdi|bdo|cite|code|data|del|dfn|em|i|ins|kbd|mark|q|s|samp|small|span|strong|sub|sup|time|u|var)$/;
const TOOLTIPS = ["title", "data-original-title", "data-bs-original-title", "data-bs-title", "data-tooltip", "data-tippy-content"];

/** Text that is in the document but not showing, a line for each block and each link, and then the tooltips. */
function readHiddenText() {
  /** @type {Map<Element, string>} */
  const blocks = new Map();
  const isShowing = rememberedVisibility();
  const roots = [document, ...Reflect.get(window, Symbol.for("journeys")).settling.shadowRoots];
  for (const root of roots) {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const parent = texts.currentNode.parentElement;
      if (!parent || (isShowing(parent) && !parent.matches("details:not([open])")) || parent.closest(NO_TEXT)) continue;
      const block = blockOf(parent);
      blocks.set(block, (blocks.get(block) ?? "") + texts.currentNode.nodeValue);
    }
  }
  const lines = [...blocks].map(([block, text]) => [collapse(text), linkTargetOf(block)].join(""));
  // Some frameworks keep their state in a hidden element.
  const prose = lines.filter((line) => /[\p{L}\p{N}]/u.test(line) && !/^(\{"|\[["{[])/.test(line));
  return [...prose, ...readTooltips(roots)];
}

function rememberedVisibility() {
  /** @type {Map<Element, boolean>} */
  const known = new Map();
  /** @param {Element} element @returns {boolean} */
  return function isShowing(element) {
    let shows = known.get(element);
    if (shows === undefined) {
      shows = element.checkVisibility({ visibilityProperty: true });
      // Such an element has no box of its own, although its text shows.
      if (!shows && getComputedStyle(element).display === "contents") shows = !element.parentElement || isShowing(element.parentElement);
      known.set(element, shows);
    }
    return shows;
  };
}

/** The nearest link or element that is not a run of text. @param {Element} element */
function blockOf(element) {
  let block = element;
  while (block.parentElement && INLINE.test(block.localName) && !block.hasAttribute("href")) block = block.parentElement;
  return block;
}

/** A fragment of the page itself is left out, as anchors are read apart. @param {Element} block */
function linkTargetOf(block) {
  const address = block.getAttribute("href");
  return address && !address.startsWith("#") ? ` -> ${absolute(address)}` : "";
}

/** Each once. The tree has those that are all that their element says. @param {ParentNode[]} roots */
function readTooltips(roots) {
  const selector = TOOLTIPS.map((name) => `body [${name}]`).join(", ");
  const elements = roots.flatMap((root) => [...root.querySelectorAll(selector)]).filter((element) => collapse(element.textContent));
  const texts = elements.map((element) => collapse(TOOLTIPS.map((name) => element.getAttribute(name)).find(Boolean)));
  return [...new Set(texts)].filter(Boolean).map((text) => `tooltip: ${text}`);
}
