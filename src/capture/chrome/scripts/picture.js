/* exported installPicture */

/**
 * Prepares a document so that its screenshot is whole, and the same every time.
 * @param {ReturnType<typeof installClock>} clock
 * @param {ReturnType<typeof installSettling>} settling
 * @param {ReturnType<typeof installElements>} elements
 * @param {boolean} startsVeiled
 */
function installPicture(clock, settling, elements, startsVeiled) {
  // As the author wrote them, before layout turns them into pixels.
  const SIZING = ["width", "height", "min-width", "min-height", "max-width", "max-height", "margin-top", "margin-right",
    "margin-bottom", "margin-left", "padding-top", "padding-right", "padding-bottom", "padding-left", "top", "right",
    "bottom", "left", "grid-template-columns", "grid-template-rows", "transform"];

  /** @type {(() => void)[]} */
  let undo = [];
  /** @type {Element[]} */
  let scrollers = [];

  // Chrome scales an image from whichever size it drew before, so a page that is drawn while it loads can end with
  // other pixels each time. Under the veil it is laid out as usual, and nothing is drawn.
  let veil = startsVeiled && window === window.top ? addSheet(document, ":root { opacity: 0 !important }") : null;

  /** Returns what takes it away again. @param {Document | ShadowRoot} root @param {string} rules */
  function addSheet(root, rules) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(rules);
    root.adoptedStyleSheets.push(sheet);
    return () => void (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet));
  }

  function unveil() {
    veil?.();
    veil = null;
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

  /** @param {Element} element */
  function scrollsInside(element) {
    if (element === pageScroller()) return window !== window.top && overflow(element).some(Boolean);
    if (element === document.documentElement) return false;
    // The body's overflow belongs to the window unless the root has its own.
    if (element === document.body && getComputedStyle(document.documentElement).overflow === "visible") return false;
    const [wide, tall] = overflow(element);
    if (!wide && !tall) return false;
    const { overflowX, overflowY } = getComputedStyle(element);
    const scrolls = (wide && /auto|scroll/.test(overflowX)) || (tall && /auto|scroll/.test(overflowY));
    return scrolls && element.checkVisibility({ visibilityProperty: true, opacityProperty: !veil });
  }

  /** @param {Element} element */
  function overflow({ scrollWidth, scrollHeight, clientWidth, clientHeight }) {
    const hasRoom = clientWidth > 8 && clientHeight > 8;
    return [hasRoom && scrollWidth > clientWidth + 1, hasRoom && scrollHeight > clientHeight + 1];
  }

  /** @type {{element: Element, left: number, top: number, next: number}[]} */
  let unvisited = [];

  return {
    unveil,

    /** Loads what the browser defers until it is near the window. Returns whether there is now something to wait for. */
    loadDeferred() {
      const lazy = settling.queryAll("img[loading=lazy i], iframe[loading=lazy i]");
      lazy.forEach((element) => (element.loading = "eager"));
      const all = elements.all();
      const skipped = all.filter((element) => getComputedStyle(element).contentVisibility === "auto");
      for (const element of /** @type {HTMLElement[]} */ (skipped)) {
        element.style.setProperty("content-visibility", "visible", "important");
      }
      const watches = settling.page.watchesScrolling || window.onscroll !== null;
      unvisited = (watches ? [pageScroller(), ...all.filter(scrollsInside)] : [])
        .filter((element) => overflow(element)[1])
        .map((element) => ({ element, left: element.scrollLeft, top: element.scrollTop, next: 0 }));
      return { deferred: lazy.length + skipped.length > 0, scrolls: unvisited.length > 0 };
    },

    /**
     * Shows each scrolling area its next screenful, so that scripts reveal what they hold back.
     * @param {boolean} stop Puts everything back instead.
     * @returns {Promise<{done: boolean, height: number}>}
     */
    async scrollOn(stop) {
      unvisited = unvisited.filter((area) => {
        const { element } = area;
        const finished = stop || area.next + element.clientHeight >= element.scrollHeight - 1;
        area.next = Math.min(area.next + element.clientHeight, element.scrollHeight - element.clientHeight);
        jump(element, area.left, finished ? area.top : area.next);
        return !finished;
      });
      await clock.frame();
      const height = unvisited.reduce((sum, area) => sum + area.element.scrollHeight, 0);
      return { done: unvisited.length === 0, height };
    },

    /** Stops everything that moves. @param {boolean} fromTop @param {string[]} outlines */
    async hold(fromTop, outlines) {
      unveil();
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
      settling.finishAnimations(Infinity);
      for (const animation of settling.animations()) {
        animation.pause();
        animation.currentTime = 0;
        undo.push(() => animation.play());
      }
      for (const marquee of settling.queryAll("marquee")) marquee.stop();
      const seeking = settling.queryAll("video").filter((video) => !video.paused || video.currentTime > 0);
      const rewound = seeking.map((video) => {
        if (!video.paused) undo.push(() => video.play().catch(() => {}));
        video.pause();
        video.currentTime = 0;
        return new Promise((resolve) => video.addEventListener("seeked", resolve, { once: true }));
      });
      if (rewound.length) await Promise.race([Promise.all(rewound), clock.sleep(2000)]).then(clock.frame);
    },

    hideText() {
      const rules = "*, ::before, ::after { -webkit-text-fill-color: transparent !important; transition: none !important }";
      for (const root of [document, ...settling.shadowRoots]) undo.push(addSheet(root, rules));
    },

    release() {
      undo.reverse().forEach((step) => step());
      undo = [];
    },

    /** The elements whose content does not fit them, which get pictures of their own. */
    findScrollers() {
      scrollers = elements.all().filter(scrollsInside);
      return scrollers.length;
    },

    /** @param {number} index */
    scroller: (index) => scrollers[index],

    /**
     * Scrolls one of them, and says where its content then is in this frame's window.
     * @param {number} index @param {number | null} left From the content's left edge. @param {number | null} top
     */
    scrollPane(index, left, top) {
      const element = scrollers[index];
      const isWindow = element === pageScroller();
      const { clientWidth, clientHeight, scrollWidth, scrollHeight } = element;
      const style = getComputedStyle(element);
      const leftmost = style.direction === "rtl" ? clientWidth - scrollWidth : 0;
      if (left !== null && top !== null) {
        if (style.scrollSnapType !== "none") restyle(element, "scroll-snap-type", "none");
        jump(element, left + leftmost, top);
      }
      const box = element.getBoundingClientRect();
      return {
        x: isWindow ? 0 : box.x + element.clientLeft,
        y: isWindow ? 0 : box.y + element.clientTop,
        width: clientWidth,
        height: clientHeight,
        left: element.scrollLeft - leftmost,
        top: element.scrollTop,
        contentWidth: isWindow || /auto|scroll/.test(style.overflowX) ? scrollWidth : clientWidth,
        contentHeight: isWindow || /auto|scroll/.test(style.overflowY) ? scrollHeight : clientHeight,
        name: elements.describe(element),
      };
    },

    /** Pairs of an element and its sizing styles, for those that have any. */
    sizing() {
      return elements.all().flatMap((element) => {
        if (!element.checkVisibility()) return [];
        const styles = element.computedStyleMap();
        const set = SIZING.map((name) => `${name}:${styles.get(name) ?? "auto"}`).filter(
          (entry) => !/:(auto|none)$|^(margin|padding).*:0px$/.test(entry) || /^margin.*:auto$/.test(entry),
        );
        return set.length ? [element, set.join(";")] : [];
      });
    },
  };
}
