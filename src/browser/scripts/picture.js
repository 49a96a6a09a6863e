/* exported installPicture */

/**
 * Prepares a document so that its screenshot is whole, and the same every time.
 * @param {ReturnType<typeof installClock>} clock
 * @param {ReturnType<typeof installSettling>} settling
 * @param {ReturnType<typeof installElements>} elements
 * @param {boolean} blocksPainting
 */
function installPicture(clock, settling, elements, blocksPainting) {
  const HELD_AT = 0.37;
  // No selector reaches a video's spinner itself, and no script its animation.
  const WITHOUT_SPINNERS = "video::-webkit-media-controls { visibility: hidden } video::-webkit-media-controls-enclosure { visibility: visible }";
  // Rules only put a name to a change, which is not worth a query for each of them in a huge page.
  const MOST_ELEMENTS_TO_MATCH = 10000;
  const SIDES = ["top", "right", "bottom", "left"];
  // As the author wrote them, before layout turns them into pixels. A shorthand that is unset saves four readings.
  const SIZING = [
    { names: ["width", "height", "min-width", "min-height", "max-width", "max-height"], unset: ["auto", "none"] },
    { shorthand: "margin", names: SIDES.map((side) => `margin-${side}`), unset: ["0px"] },
    { shorthand: "padding", names: SIDES.map((side) => `padding-${side}`), unset: ["0px"] },
    { shorthand: "inset", names: SIDES, unset: ["auto"] },
    { names: ["grid-template-columns", "grid-template-rows", "transform"], unset: ["auto", "none"] },
  ];

  /** @type {(() => void)[]} */
  let undo = [];

  // Chrome scales an image from whichever size it drew before, so a page that is drawn while it loads can end with
  // other pixels each time. While it is transparent it is laid out as usual, and nothing is drawn.
  let removePaintBlock = blocksPainting && window === window.top ? addSheet(document, ":root { opacity: 0 !important }") : null;

  /** Returns what takes it away again. @param {Document | ShadowRoot} root @param {string} rules */
  function addSheet(root, rules) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(rules);
    root.adoptedStyleSheets.push(sheet);
    return () => void (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet));
  }

  /** In shadow roots too. @param {string} rules */
  function addSheetsUntilRelease(rules) {
    for (const root of [document, ...settling.shadowRoots]) undo.push(addSheet(root, rules));
  }

  function startPainting() {
    removePaintBlock?.();
    removePaintBlock = null;
  }

  // If the network splits the text of an option, Chrome sizes its menu by the first part until it is built anew.
  document.addEventListener("DOMContentLoaded", () => {
    const menu = document.querySelector("select");
    if (!menu) return;
    const showMenus = addSheet(document, "select { display: none !important; transition: none !important }");
    void getComputedStyle(menu).display;
    showMenus();
  });

  function repeatsAnImage() {
    const sources = elements.all().flatMap((element) => {
      if (element instanceof HTMLImageElement) return element.currentSrc;
      return Array.from(getComputedStyle(element).backgroundImage.matchAll(/url\("(.*?)"\)/g), (found) => found[1]);
    });
    const bitmaps = sources.filter((source) => !/^data:image\/svg|\.svg($|[?#])|^$/.test(source));
    return new Set(bitmaps).size < bitmaps.length;
  }

  let skipsTransitions = false;

  /** For those that a screenshot would set off itself, by resizing the window or scrolling an element. */
  function skipTransitions() {
    if (skipsTransitions) return;
    addSheetsUntilRelease("*, ::before, ::after { transition-duration: 0s !important; transition-delay: 0s !important }");
    skipsTransitions = true;
    undo.push(() => (skipsTransitions = false));
  }

  const windowSize = () => `${innerWidth}x${innerHeight}`;
  const resizing = { isOurs: false, from: "" };
  // A screenshot may resize the window and put it back. A page that heard of that would redraw while it is shot.
  addEventListener("resize", (event) => {
    if (!event.isTrusted) return;
    if (resizing.isOurs || resizing.from === windowSize()) event.stopImmediatePropagation();
    else resizing.from = "";
  }, true);

  function expectResizing() {
    skipTransitions();
    Object.assign(resizing, { isOurs: true, from: windowSize() });
    undo.push(() => (resizing.isOurs = false));
  }

  /** Styles set this way are outside the page's content security policy. @param {any} element @param {string} name @param {string} value */
  function restyle(element, name, value) {
    const [before, priority] = [element.style.getPropertyValue(name), element.style.getPropertyPriority(name)];
    const hadAttribute = element.hasAttribute("style");
    element.style.setProperty(name, value, "important");
    undo.push(() => {
      element.style.setProperty(name, before, priority);
      if (!hadAttribute && !element.getAttribute("style")) element.removeAttribute("style");
    });
  }

  /** @param {Element} element @param {number} left @param {number} top */
  const jump = (element, left, top) => element.scrollTo({ left, top, behavior: "instant" });
  const pageScroller = () => document.scrollingElement ?? document.documentElement;

  /** Without the transition that the page may have for them. @param {Element} element @param {string[][]} styles */
  function restyleAtOnce(element, styles) {
    restyle(element, "transition", "none");
    undo.push(() => void getComputedStyle(element).opacity);
    for (const [name, value] of styles) restyle(element, name, value);
  }

  /**
   * @typedef {object} Revealed
   * @property {string[][]} styles Those that it had while it was in view.
   * @property {Element[]} alternatives What takes turns with it in the same place, as the slides of a carousel do.
   */

  /** @type {Map<Element, Revealed>} Elements that scrolling brought into view. */
  const revealed = new Map();

  /** @param {Element} element */
  function isInvisible(element) {
    const { opacity, visibility } = getComputedStyle(element);
    return opacity === "0" || visibility === "hidden";
  }

  /** An animation that follows an element's way into the window is shown at its end. */
  function finishEntrances() {
    for (const animation of settling.animations("ViewTimeline")) {
      const { timeline } = animation;
      const { fill } = animation.effect?.getTiming() ?? {};
      animation.timeline = document.timeline;
      animation.effect?.updateTiming({ fill: "both" });
      undo.push(() => (animation.effect?.updateTiming({ fill }), (animation.timeline = timeline), animation.play()));
    }
  }

  /** The sizing styles that the element has, as `name:value;…`. @param {Element} element */
  function sizingOf(element) {
    const styles = element.computedStyleMap();
    const set = [];
    for (const { shorthand, names, unset } of SIZING) {
      if (shorthand && unset.includes(String(styles.get(shorthand)))) continue;
      for (const name of names) {
        const value = String(styles.get(name) ?? "auto");
        if (!unset.includes(value)) set.push(`${name}:${value}`);
      }
    }
    return set.join(";");
  }

  /**
   * Calls `visit` for each style rule in a sheet or a rule whose media queries hold.
   * @param {any} holder @param {string} outer The selector of the rule around it, if any.
   * @param {(selector: string, rule: CSSStyleRule) => void} visit
   */
  function visitRules(holder, outer, visit) {
    const own = holder.selectorText;
    if (!own && (holder.disabled || (holder.media?.mediaText && !matchMedia(holder.media.mediaText).matches))) return;
    const selector = own && outer ? own.split("&").join(`:is(${outer})`) : (own ?? outer);
    if (own) visit(selector, holder);
    let inner;
    try {
      inner = holder.styleSheet ? [holder.styleSheet] : (holder.cssRules ?? []);
    } catch {
      return; // A sheet from another origin cannot be read.
    }
    for (let index = 0; index < inner.length; index++) visitRules(inner[index], selector, visit);
  }

  /** The rules that apply to any of `all`, and for each element the indexes of its own. @param {Element[]} all */
  function matchRules(all) {
    const classes = new Set(all.flatMap((element) => Array.from(element.classList, (name) => `.${name}`)));
    // Most rules of a framework are for classes that the page lacks, and a query for each would walk the document.
    const hasItsClasses = (/** @type {string} */ part) => (part.match(/\.[\w-]+/g) ?? []).every((name) => classes.has(name));
    /** @param {string} selector */
    function mayMatch(selector) {
      const outsideBrackets = selector.replace(/\([^()]*\)|\[[^\]]*\]/g, "");
      return /[(\\]/.test(outsideBrackets) || outsideBrackets.split(",").some(hasItsClasses);
    }
    /** @type {[string, string][]} */
    const rules = [];
    /** @type {Map<Element, number[]>} */
    const indexes = new Map();
    /** @param {[string, string]} rule @param {Element[]} matched */
    function add(rule, matched) {
      for (const element of matched) indexes.set(element, [...(indexes.get(element) ?? []), rules.length]);
      rules.push(rule);
    }
    /** @param {string} selector @param {CSSStyleRule} rule */
    function addIfMatched(selector, rule) {
      try {
        const matched = mayMatch(selector) ? Array.from(document.querySelectorAll(selector)) : [];
        if (matched.length) add([selector, rule.style.cssText], matched);
      } catch {
        // A selector with a namespace is valid in its sheet only.
      }
    }
    for (const sheet of [...document.styleSheets, ...document.adoptedStyleSheets]) visitRules(sheet, "", addIfMatched);
    for (const element of all) {
      const inline = element.getAttribute("style");
      if (inline?.includes("--")) add(["", inline], [element]);
    }
    return { rules, indexes };
  }

  return {
    startPainting, skipTransitions, expectResizing, jump, pageScroller, restyle, restyleAtOnce, isInvisible,
    isPaintingBlocked: () => removePaintBlock !== null,
    /** @param {Element} element @param {Revealed} how */
    keepShowing: (element, how) => void revealed.set(element, how),

    /** Makes changes that are undone apart from the rest. @param {(undo: (step: () => void) => void) => void} change */
    undoing(change) {
      const from = undo.length;
      change((step) => undo.push(step));
      const steps = undo.splice(from).reverse();
      return () => steps.forEach((step) => step());
    },

    /** Stops everything that moves. @param {boolean} fromTop @param {string[]} outlines @param {boolean} willResize */
    async hold(fromTop, outlines, willResize) {
      startPainting();
      if (willResize) expectResizing();
      const scroller = pageScroller();
      const { scrollLeft, scrollTop } = scroller ?? { scrollLeft: 0, scrollTop: 0 };
      if (fromTop && (scrollLeft || scrollTop)) {
        jump(scroller, 0, 0);
        undo.push(() => jump(scroller, scrollLeft, scrollTop));
        await clock.frame();
      }
      for (const element of outlines.flatMap((selector) => elements.query(selector))) {
        restyle(element, "outline", "3px solid #e5007d");
        restyle(element, "outline-offset", "2px");
      }
      const focused = elements.focused();
      if (focused?.matches(":read-write")) restyle(focused, "caret-color", "transparent");
      if (!fromTop) settling.adoptShadowRoots(elements.all());
      for (const [element, { styles, alternatives }] of fromTop ? revealed : []) {
        if (isInvisible(element) && alternatives.every(isInvisible)) restyleAtOnce(element, styles);
      }
      revealed.clear();
      if (fromTop) finishEntrances();
      settling.finishAnimations(Infinity);
      for (const animation of settling.animations()) {
        animation.pause();
        // At its very start, a pulse or a fade may show nothing.
        const { delay = 0, duration } = animation.effect?.getComputedTiming() ?? {};
        animation.currentTime = delay + Number(duration ?? 0) * HELD_AT;
        undo.push(() => animation.play());
      }
      for (const marquee of settling.queryAll("marquee")) marquee.stop();
      if (settling.queryAll("video[controls]").length) addSheetsUntilRelease(WITHOUT_SPINNERS);
      const seeking = settling.queryAll("video").filter((video) => !video.paused || video.currentTime > 0);
      const rewound = seeking.map((video) => {
        if (!video.paused) undo.push(() => video.play().catch(() => {}));
        video.pause();
        video.currentTime = 0;
        return new Promise((resolve) => video.addEventListener("seeked", resolve, { once: true }));
      });
      if (rewound.length) await Promise.race([Promise.all(rewound), clock.sleep(2000)]).then(() => clock.frame());
      // Chrome may or may not draw the window before the screenshot, and the size that it draws first sets the others.
      if (window === window.top && repeatsAnImage()) await clock.frame(2000);
    },

    hideText() {
      addSheetsUntilRelease("*, ::before, ::after { -webkit-text-fill-color: transparent !important; transition: none !important }");
    },

    release() {
      undo.reverse().forEach((step) => step());
      undo = [];
    },

    /** Two items for each element that has sizing styles: itself, and those. */
    sizing() {
      const shown = elements.all().filter((element) => element.checkVisibility());
      return shown.map((element) => [element, sizingOf(element)]).filter(([, sizing]) => sizing).flat();
    },

    /**
     * First the selector and the declarations of each rule in use, joined by NUL. Then two items for each element that
     * has rules: itself, and the indexes of those.
     */
    rules() {
      const all = elements.all();
      if (all.length > MOST_ELEMENTS_TO_MATCH) return [];
      const { rules, indexes } = matchRules(all);
      const shown = [...indexes].filter(([element]) => element.checkVisibility());
      return [rules.flat().join("\0"), ...shown.flatMap(([element, own]) => [element, own.join(" ")])];
    },
  };
}
