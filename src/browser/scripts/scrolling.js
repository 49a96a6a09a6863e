/* exported installScrolling */

/**
 * Brings out what scrolling would show a visitor: on the page, and in the elements that scroll inside it.
 * @param {ReturnType<typeof installClock>} clock
 * @param {ReturnType<typeof installSettling>} settling
 * @param {ReturnType<typeof installElements>} elements
 * @param {ReturnType<typeof installPicture>} picture
 */
function installScrolling(clock, settling, elements, picture) {
  const REVEALING_STYLES = ["opacity", "visibility", "transform", "translate", "scale", "filter", "clip-path"];
  // How many pixels an element may move by its own entrance, without having been scrolled.
  const SLIDE_IN = 64;
  const { jump, pageScroller, restyle } = picture;

  /** @param {Element} element */
  function overflow({ scrollWidth, scrollHeight, clientWidth, clientHeight }) {
    const hasRoom = clientWidth > 8 && clientHeight > 8;
    return [hasRoom && scrollWidth > clientWidth + 1, hasRoom && scrollHeight > clientHeight + 1];
  }

  /** How far it scrolls on each axis, as a visitor can. @param {Element} element */
  function reach(element) {
    const [wide, tall] = overflow(element);
    if (!wide && !tall) return [0, 0];
    const style = getComputedStyle(element);
    const scrolls = (/** @type {string} */ value) => element === pageScroller() || /auto|scroll/.test(value);
    return [
      wide && scrolls(style.overflowX) ? element.scrollWidth - element.clientWidth : 0,
      tall && scrolls(style.overflowY) ? element.scrollHeight - element.clientHeight : 0,
    ];
  }

  /** @param {Element} element */
  function scrollsInside(element) {
    if (!reach(element).some(Boolean)) return false;
    if (element === pageScroller()) return window !== window.top;
    // The body's overflow belongs to the window unless the root has its own.
    const isWindow = element === document.body && getComputedStyle(document.documentElement).overflow === "visible";
    const isShown = element.checkVisibility({ visibilityProperty: true, opacityProperty: !picture.isPaintingBlocked() });
    return isShown && !isWindow && element !== document.documentElement;
  }

  /** Its offsets at the content's top left, which are negative where it runs right to left or upwards. @param {Element} element */
  function startOf(element) {
    const { scrollLeft, scrollTop } = element;
    const { direction, flexDirection, writingMode } = getComputedStyle(element);
    if (direction === "ltr" && !flexDirection.endsWith("reverse") && writingMode === "horizontal-tb") return [0, 0];
    jump(element, -1e9, -1e9);
    const start = [element.scrollLeft, element.scrollTop];
    jump(element, scrollLeft, scrollTop);
    return start;
  }

  /** Each screenful in turn, for as long as the content grows, and then back. @param {Element} element */
  function* screenfuls(element) {
    const { scrollLeft, scrollTop } = element;
    const [left, top] = startOf(element);
    try {
      for (let y = 0, lastRow = false; !lastRow; y += element.clientHeight) {
        for (let x = 0, lastColumn = false; !lastColumn; x += element.clientWidth) {
          jump(element, left + x, top + y);
          yield;
          lastColumn = x >= reach(element)[0];
        }
        lastRow = y >= reach(element)[1];
      }
    } finally {
      jump(element, scrollLeft, scrollTop);
    }
  }

  /** @type {{element: Element, steps: Generator<undefined>}[]} */
  let tours = [];
  /** @type {Map<Element, DOMRect>} What is invisible for now and may fade in once it is in view, and where it began. */
  let invisible = new Map();

  /** What scrolling did. A list that holds only the rows in view shows more in its picture than the document ever has. */
  const effects = { addsContent: false, dropsRows: false };
  const changes = new MutationObserver((records) => {
    const scrollsInsideThePage = tours.some(({ element }) => element !== pageScroller());
    effects.addsContent = true;
    effects.dropsRows ||= scrollsInsideThePage && records.some((record) => record.removedNodes.length > 0);
  });

  /** @param {DOMRect} box */
  const isInWindow = ({ top, bottom }) => bottom >= 0 && top <= innerHeight;

  /** Some pages hide an element again when it leaves the window; the picture shows it as it was in view. */
  function noteRevealed() {
    /** @type {Map<Element | null, Element[]>} */
    const invisibleChildren = new Map();
    for (const [element, start] of invisible) {
      const box = element.getBoundingClientRect();
      if (picture.isInvisible(element) || !isInWindow(box)) continue;
      invisible.delete(element);
      // What stays put, such as a title in a sticky header, shows how far the page is scrolled. The picture is of its top.
      if (isInWindow(start) && Math.hypot(box.x - start.x, box.y - start.y) < SLIDE_IN) continue;
      effects.addsContent = true;
      const parent = element.parentElement;
      const siblings = invisibleChildren.get(parent) ?? [...(parent?.children ?? [])].filter(picture.isInvisible);
      invisibleChildren.set(parent, siblings);
      const style = getComputedStyle(element);
      picture.keepShowing(element, {
        styles: REVEALING_STYLES.map((name) => [name, style.getPropertyValue(name)]),
        alternatives: siblings.filter((sibling) => coversMostOf(sibling.getBoundingClientRect(), box)),
      });
    }
  }

  /** @param {DOMRect} one @param {DOMRect} other */
  function coversMostOf(one, other) {
    const width = Math.min(one.right, other.right) - Math.max(one.left, other.left);
    const height = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
    return width > Math.min(one.width, other.width) / 2 && height > Math.min(one.height, other.height) / 2;
  }

  /** @type {Element[]} */
  let scrollers = [];
  /** @type {Element[]} */
  let positioned = [];
  /** @type {{element: Element, start: number[], close: () => void}} */
  let pane;

  /** @param {Element} element */
  function clientBox(element) {
    const { x, y } = element === pageScroller() ? { x: 0, y: 0 } : element.getBoundingClientRect();
    return new DOMRect(x + element.clientLeft, y + element.clientTop, element.clientWidth, element.clientHeight);
  }

  return {
    effects,

    /**
     * Loads what the browser defers until it is near the window. Says whether scripts may be holding more back.
     * @param {boolean} mayScroll
     */
    loadDeferred(mayScroll) {
      const all = settling.adoptShadowRoots(elements.all());
      const lazy = settling.queryAll("img[loading=lazy i], iframe[loading=lazy i]");
      lazy.forEach((element) => (element.loading = "eager"));
      const skipped = all.filter((element) => getComputedStyle(element).contentVisibility === "auto");
      for (const element of /** @type {HTMLElement[]} */ (skipped)) {
        element.style.setProperty("content-visibility", "visible", "important");
      }
      const watches = mayScroll && (settling.page.watchesScrolling || window.onscroll !== null);
      const areas = watches ? [...new Set([pageScroller(), ...all.filter(scrollsInside)])] : [];
      tours = areas.filter((element) => reach(element).some(Boolean)).map((element) => ({ element, steps: screenfuls(element) }));
      if (tours.length > 0) changes.observe(document, { subtree: true, childList: true, attributeFilter: ["src", "srcset", "data-src"] });
      const mayFadeIn = (tours.length ? all : []).filter(
        (element) => picture.isInvisible(element) && getComputedStyle(element).position !== "fixed" && element !== document.documentElement,
      );
      invisible = new Map(mayFadeIn.map((element) => [element, element.getBoundingClientRect()]));
      return { deferred: lazy.length + skipped.length > 0, scrolls: tours.length > 0 };
    },

    /** Shows each scrolling area its next screenful. @param {boolean} stop Puts everything back instead. */
    async scrollOn(stop) {
      noteRevealed();
      tours = tours.filter(({ steps }) => !(stop ? steps.return(undefined) : steps.next()).done);
      await clock.frame();
      if (tours.length === 0) changes.disconnect();
      return { done: tours.length === 0, height: tours.reduce((sum, { element }) => sum + element.scrollHeight, 0) };
    },

    /** Counts the elements whose content does not fit them, which get pictures of their own. */
    findScrollers() {
      const all = elements.all();
      scrollers = all.filter(scrollsInside);
      positioned = scrollers.length ? all.filter((element) => /fixed|sticky|absolute/.test(getComputedStyle(element).position)) : [];
      return scrollers.length;
    },

    /**
     * Brings one of them into view and clears what covers it. Says where it was, and which part of it now shows where.
     * @param {number} index
     */
    openPane(index) {
      picture.skipTransitions();
      const element = scrollers[index];
      const start = startOf(element);
      const was = clientBox(element);
      const [left, top] = [element.scrollLeft - start[0], element.scrollTop - start[1]];
      const around = scrollers.filter((outer) => outer !== element && elements.holds(outer, element)).reverse();
      const close = picture.undoing((undo) => {
        for (const area of [element, ...around]) {
          const { scrollLeft, scrollTop } = area;
          restyle(area, "scroll-snap-type", "none");
          undo(() => jump(area, scrollLeft, scrollTop));
          const [inner, outer] = [clientBox(element), clientBox(area)];
          jump(area, scrollLeft + inner.x - outer.x, scrollTop + inner.y - outer.y);
        }
        for (const other of positioned.filter((it) => !elements.holds(it, element))) {
          const { position } = getComputedStyle(other);
          const isInside = elements.holds(element, other);
          if (isInside && position === "sticky") restyle(other, "position", "static");
          if (!isInside || position === "fixed") picture.restyleAtOnce(other, [["opacity", "0"]]);
        }
      });
      pane = { element, start, close };
      const now = clientBox(element);
      const clips = [now, ...around.map(clientBox), ...(window === window.top ? [] : [new DOMRect(0, 0, innerWidth, innerHeight)])];
      const [right, bottom] = [Math.min(...clips.map((it) => it.right)), Math.min(...clips.map((it) => it.bottom))];
      const [x, y] = [Math.max(...clips.map((it) => it.x)), Math.max(...clips.map((it) => it.y))];
      return {
        content: [was.x - left, was.y - top],
        opening: [now.x, now.y, now.width, now.height],
        shown: [x, y, right - x, bottom - y],
        reach: reach(element),
        name: elements.describe(element),
      };
    },

    /** Gives where the open pane then is, from its content's top left. @param {number} left @param {number} top */
    scrollPane(left, top) {
      const { element, start } = pane;
      jump(element, start[0] + left, start[1] + top);
      return [element.scrollLeft - start[0], element.scrollTop - start[1]];
    },

    closePane() {
      pane.close();
      return pane.element;
    },
  };
}
