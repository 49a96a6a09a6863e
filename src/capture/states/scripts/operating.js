/* exported installOperating */
/* global helpers, survey, isSeen, memoized, digestOf, controlFinder, pointAt, listControls, isControl, panelsOf, findHarm */

/** Operates controls, one inside what the other opened, and tells what each did. */
function installOperating() {
  const MOST_NODES_TOLD = 400;
  const CLICK_PATIENCE = 1000;
  /** Sizes are compared as boxes, and logical properties as the physical ones that they stand for. */
  const REPEATS_THE_BOX = /^(width|height|top|right|bottom|left|(transform|perspective)-origin)$|block|inline|-(start|end)-/;
  const SAYS_ALL = /^(aria-(?!controls|labelledby|describedby|owns).*|role|href|src|alt|type|placeholder|disabled|required|title|tabindex)$/;

  /**
   * @typedef {object} Level
   * @property {Element} control
   * @property {Map<Node, string | null>} before What was seen, with the words of each text.
   * @property {string} stored
   * @property {Sighting[]} appeared
   */

  /** @type {Level[]} */
  const levels = [];
  const latest = () => levels[levels.length - 1];
  /** @type {Promise<unknown>} */
  let clicked = Promise.resolve();
  /** @type {string[] | undefined} */
  let styleNames;

  const stored = () => JSON.stringify([document.cookie, localStorage, sessionStorage, location.pathname, location.search]);

  /** What is seen. It holds until the next gesture or scroll. @type {Sighting[] | null} */
  let lastSeen = null;
  const look = () => (lastSeen = survey().filter(isSeen));
  const recall = () => lastSeen ?? look();
  /** Among those of the page as it loaded. @type {ReturnType<typeof controlFinder> | undefined} */
  let findOuter;

  /** Says whether `move` has moved the latest control. @param {() => void} move */
  function mayScroll(move) {
    const place = () => JSON.stringify(latest().control.getBoundingClientRect());
    const before = place();
    move();
    const hasMoved = place() !== before;
    if (hasMoved) lastSeen = null;
    return hasMoved;
  }

  /** Where to point at a control, or null if something is in the way. */
  function aim(control = latest().control) {
    const point = pointAt(control);
    clicked = new Promise((resolve) => addEventListener("click", resolve, { once: true, capture: true }));
    return point;
  }

  /** The value of every style but the custom ones, in an order that is the same on both sites. @param {Element} element @param {string} [pseudo] */
  function allStyles(element, pseudo) {
    const style = getComputedStyle(element, pseudo);
    if (pseudo && style.content === "none") return [];
    styleNames ??= [...style].filter((name) => !name.startsWith("--") && !REPEATS_THE_BOX.test(name));
    return styleNames.map((name) => style.getPropertyValue(name));
  }

  /** All about a node but its styles. @param {Sighting} sighting @param {Set<Node>} appeared */
  function shapeOf({ node, element, box, seen }, appeared) {
    const parent = node.parentElement;
    const around = parent && appeared.has(parent) ? parent.getBoundingClientRect() : box;
    const place = [box.x - around.x, box.y - around.y, box.width, box.height].map(Math.round);
    if (node !== element) return [seen, place, node.nodeValue].join();
    const attributes = [...element.attributes].filter(({ name }) => SAYS_ALL.test(name)).map(({ name, value }) => `${name}=${value}`);
    const state = ["value", "checked"].map((name) => Reflect.get(element, name));
    return [seen, place, element.localName, attributes.sort(), state, element.matches("svg, select") ? element.innerHTML : ""].join();
  }

  /** @param {Element} element */
  function stylesOf(element) {
    const values = [undefined, "::before", "::after"].flatMap((pseudo) => allStyles(element, pseudo));
    return values.join("\n").replaceAll(location.origin, "");
  }

  /** The images and the glyphs of icon fonts that it draws. @param {Element} element @param {string} styles */
  function picturesOf(element, styles) {
    const glyphs = ["::before", "::after"].map((pseudo) => getComputedStyle(element, pseudo).content).filter((content) => /[^ -~]/.test(content));
    const ownFile = element.matches("img, svg") ? [Reflect.get(element, "currentSrc") ?? element.innerHTML] : [];
    return [...ownFile, ...glyphs, ...(styles.match(/url\(.*/g) ?? [])].join().replaceAll(location.origin, "");
  }

  return {
    aim,
    /** A control that opens a window navigates after all. */
    forbidPopups: () => void (window.open = () => null),
    /** A tap becomes a click a little later, unless the page prevents that. */
    awaitClick: () => Promise.race([clicked, helpers.clock.sleep(CLICK_PATIENCE)]).then(() => helpers.clock.task()),

    /** Brings a control into the window. Says whether that took scrolling, or null if there is none. @param {ControlName} wanted */
    approach(wanted) {
      const control = (levels.length > 0 ? controlFinder(latest().appeared) : (findOuter ??= controlFinder(recall())))(wanted);
      if (!control) return null;
      levels.push({ control, before: new Map(), stored: "", appeared: [] });
      const { top, bottom } = control.getBoundingClientRect();
      return mayScroll(() => {
        if (top < 0 || bottom > innerHeight) control.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
        aim();
      });
    },

    /** Notes how the page is just before the gesture. */
    begin() {
      let point = null;
      mayScroll(() => (point = aim()));
      Object.assign(latest(), { before: new Map(recall().map(({ node }) => [node, node.nodeValue])), stored: stored() });
      return point;
    },

    /** Whether the gesture opened something, closed something, or did nothing that shows. */
    outcome() {
      const [level, now] = [latest(), look()];
      const isNew = (/** @type {Sighting} */ { node }) => level.before.get(node) !== node.nodeValue;
      level.appeared = now.filter(isNew);
      // A button that only turns its own arrow has opened nothing, but a hover menu is inside its trigger.
      const isPartOfTheButton = (/** @type {Node} */ node) => level.control.matches("button, a, summary, label") && level.control.contains(node);
      const isContent = (/** @type {Node} */ node) => !isPartOfTheButton(node) && (node instanceof Text || (node instanceof Element && node.matches("img, svg, input, select, textarea, button, a, iframe, video, canvas")));
      if (level.appeared.some(({ node }) => isContent(node))) return "opens";
      const remaining = new Set(now.map(({ node }) => node));
      return [...level.before.keys()].some((node) => !remaining.has(/** @type {Text} */ (node)) && isContent(node)) ? "closes" : "nothing";
    },

    /** What appeared, node by node; null if its styles cannot tell how it looks. See `Appearance` in `probe.rs`. */
    appearance() {
      const { appeared, control } = latest();
      if (appeared.length > MOST_NODES_TOLD || appeared.some(({ element }) => element.matches("canvas, video, iframe, object, embed"))) return null;
      const all = new Set(appeared.map(({ node }) => node));
      /** @type {string[]} */
      const styles = [];
      const styleIndex = memoized((/** @type {string} */ text) => styles.push(text) - 1);
      const ownStyles = memoized(stylesOf);
      const nodes = appeared.map(({ node, element }) => ({
        kind: `${node.nodeName} ${element.getAttribute("class")}`,
        style: styleIndex(ownStyles(element)),
        pictures: picturesOf(element, ownStyles(element)),
      }));
      const shapes = appeared.map((sighting) => shapeOf(sighting, all));
      const harms = findHarm(appeared, false).map((finding) => Reflect.get(finding, "harm"));
      const said = ["aria-expanded", "aria-selected"].map((name) => control.getAttribute(name));
      return { shape: digestOf([...shapes, harms, said].join("\n")), nodes, styles };
    },

    /** @param {Trigger[]} triggers @param {string} acting */
    controlsInside: (triggers, acting) => listControls(latest().appeared, triggers, acting, recall()),
    harmInside: () => findHarm(latest().appeared, false),
    /** With the control, if it says whether it is open. */
    nodesInside() {
      const { control, appeared } = latest();
      return [...(control.matches("[aria-expanded], [aria-selected]") ? [control] : []), ...appeared.map(({ node }) => node)];
    },

    /** The window, and as much above and below it as what appeared takes. In the page. */
    area() {
      const boxes = latest().appeared.map(({ box }) => box);
      const top = boxes.reduce((edge, box) => Math.min(edge, box.top), 0);
      const bottom = boxes.reduce((edge, box) => Math.max(edge, box.bottom), innerHeight);
      const end = Math.min(bottom + scrollY, Math.max(helpers.picture.pageScroller().scrollHeight, innerHeight));
      return [scrollX, Math.max(top + scrollY, 0), scrollX + innerWidth, end].map(Math.round);
    },

    /**
     * The control whose panel the latest one has closed, as tabs and accordions do, and where to point at it.
     * @param {Trigger[]} triggers @param {string} acting
     */
    displaced(triggers, acting) {
      const [{ before, control }, now] = [latest(), recall()];
      const remaining = new Set(now.map(({ node }) => node));
      const hasLostItsPanel = (/** @type {Element} */ it) => panelsOf(it).some((panel) => before.has(panel) && !remaining.has(panel));
      const found = now.find(({ node, element }) => node === element && element !== control && isControl(element) && hasLostItsPanel(element));
      const point = found && aim(found.element);
      return point ? [listControls([found], triggers, acting, now)[0], point] : null;
    },

    /** Forgets the latest control if the page shows and stores what it did before. Says whether it does. */
    leave() {
      const { before, stored: storedBefore } = latest();
      const now = look();
      const showsTheSame = now.length === before.size && now.every(({ node }) => before.get(node) === node.nodeValue);
      const isUndone = showsTheSame && stored() === storedBefore;
      if (isUndone) levels.pop();
      return isUndone;
    },
  };
}
