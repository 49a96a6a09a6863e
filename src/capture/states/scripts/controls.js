/* exported listControls, controlFinder, pointAt, isControl, identify, landmarksAround, markupOf, attributesOf, CONTROLS */
/* global helpers, isSeen, memoized, digestOf, startOf, gestureFor, triggeredElements, restyledUnderTheMouse, panelsOf, knownPanelsOf, exactFactsOf */

/** @typedef {{role: string, name: string, nth: number, label: string}} ControlName */

const CONTROLS =
  "a[href], button, input, select, textarea, summary, [aria-expanded]:not(nav, ul), [aria-haspopup], [tabindex]:not([tabindex^='-']), " +
  "[role=button], [role=link], [role=tab], [role=menuitem], [role=checkbox], [role=switch], [role=combobox], [role=radio]";
/** @type {Record<string, string>} */
const ROLES = { a: "link", button: "button", select: "combobox", textarea: "textbox", p: "paragraph", li: "listitem", td: "cell", img: "image" };
/** @type {Record<string, string>} */
const INPUT_ROLES = { checkbox: "checkbox", radio: "radio", range: "slider", search: "searchbox", submit: "button", button: "button", reset: "button" };
/** @type {Record<string, string>} */
const LANDMARKS = { header: "banner", nav: "navigation", main: "main", aside: "complementary", footer: "contentinfo", dialog: "dialog" };
const MOST_CONTROLS = 1500;
const MOST_NODES_OF_A_PANEL = 1500;

/** @param {Element} element */
const isControl = (element) => element.matches(CONTROLS) && !element.matches(":disabled, [aria-disabled=true], [inert], [inert] *");

/** Near enough to Chrome's role and name for a person to know the element by. @param {Element} element */
function identify(element) {
  const { localName } = element;
  const ofAnInput = element instanceof HTMLInputElement ? (INPUT_ROLES[element.type] ?? "textbox") : undefined;
  const role = element.getAttribute("role")?.split(" ")[0] || ofAnInput || ROLES[localName] || (/^h\d$/.test(localName) ? "heading" : localName);
  return { role, name: nameOf(element) };
}

/** @param {any} element @returns {string} */
function nameOf(element) {
  const isField = element.matches("input, select, textarea");
  const sources = [
    () => element.getRootNode().getElementById(element.getAttribute("aria-labelledby")?.split(" ")[0])?.textContent,
    () => element.getAttribute("aria-label"),
    () => (isField ? element.labels?.[0]?.innerText : element.innerText?.trim().split("\n")[0]),
    () => element.getAttribute("title") ?? element.getAttribute("placeholder") ?? element.querySelector("img")?.alt,
    () => element.matches("input[type=submit], input[type=button]") && element.value,
    () => !isField && element.textContent,
  ];
  for (const source of sources) {
    const name = startOf(source() || "");
    if (/[\p{L}\p{N}]/u.test(name)) return name;
  }
  return "";
}

/** @param {Element | null} element @returns {Element[]} It, and then those around it. */
function lineageOf(element) {
  const lineage = [];
  for (; element; element = helpers.elements.parentOf(element)) lineage.push(element);
  return lineage;
}

/** Their roles, from the outside in. @type {(element: Element | null) => string[]} */
const landmarksAround = memoized((element) => {
  if (!element) return [];
  const role = element.getAttribute("role") ?? LANDMARKS[element.localName];
  const outer = landmarksAround(helpers.elements.parentOf(element));
  const isOfASection = /banner|contentinfo/.test(role) && element.parentElement?.closest("main, article, section, aside, nav");
  return Object.values(LANDMARKS).includes(role) && !isOfASection ? [...outer, role] : outer;
});

/** Its tag and classes, and its parent's. Controls of one kind are styled alike. @param {Element} element */
function kindOf(element) {
  const classesOf = (/** @type {Element | null} */ it) => `${it?.localName}.${it?.getAttribute("class") ?? ""}`;
  const own = ["type", "role", "style", "tabindex", "onmouseover"].map((name) => element.getAttribute(name));
  return digestOf([classesOf(element), classesOf(element.parentElement), ...own, ...landmarksAround(element)].join(" "));
}

/**
 * Its place among its neighbours, each of its classes, and each other attribute.
 * @param {Element} element @param {(name: string) => boolean} [isWanted]
 */
function markupOf(element, isWanted = () => true) {
  const place = [element.parentElement, element.previousElementSibling, element].map((it) => it?.localName).join();
  return [place, ...attributesOf(element, isWanted)];
}

/** @param {Element} element @param {(name: string) => boolean} [isWanted] */
function attributesOf(element, isWanted = () => true) {
  const wanted = [...element.attributes].filter(({ name }) => isWanted(name));
  return wanted.flatMap(({ name, value }) => (name === "class" ? value.split(/\s+/) : [value]).map((part) => `${name}=${part}`));
}

/**
 * A digest of each thing in the page's markup and listeners that bears on what the control does.
 * @param {Element} control @param {Element[]} panels
 */
function wiringOf(control, panels) {
  /** @param {string} place @param {string[]} facts */
  const at = (place, facts) => facts.map((fact) => `${place} ${fact}`);
  /** @param {object} target */
  const listenersOf = (target) => helpers.live.listenersOf(target).map(([type, listener]) => `${type} ${String(listener).length}`);
  const lineage = lineageOf(control);
  const inPanels = panels.flatMap((panel) => [panel, ...panel.querySelectorAll("*")]).slice(0, MOST_NODES_OF_A_PANEL);
  const facts = [
    ...lineage.flatMap((element, depth) => at(`${depth}`, [...attributesOf(element), ...listenersOf(element)])),
    ...[document, window].flatMap((target) => helpers.live.listenersOf(target).map(([type]) => `page ${type}`)),
    ...panels.flatMap((panel) => lineageOf(panel).flatMap((element) => at("around", attributesOf(element)))),
    ...inPanels.flatMap((element) => at("inside", [...markupOf(element), ...listenersOf(element)])),
    ...panels.map((panel) => (panel.textContent ?? "").replace(/\s+/g, "")),
  ];
  return [...new Set(facts.map(digestOf))];
}

/**
 * What is there already differs from page to page only in its kinds of element. What a script will fill in is known
 * by the words that it replaces.
 * @param {Element} panel @param {Set<Node>} seen
 */
function contentOf(panel, seen) {
  const inside = [...panel.querySelectorAll("*")].slice(0, MOST_NODES_OF_A_PANEL);
  const isWaiting = inside.some((element) => !seen.has(element));
  return isWaiting ? [...new Set(inside.map((element) => element.localName))].sort().join() : panel.textContent;
}

/** A selector for a journey to find the element by. @param {Element} element */
function selectorOf(element) {
  const steps = [];
  for (let step = /** @type {Element | null} */ (element); step && step !== document.body; step = step.parentElement) {
    const siblings = [...(step.parentNode?.children ?? [])];
    if (/^[a-z][a-z_-]*$/i.test(step.id)) return [`#${step.id}`, ...steps].join(">");
    steps.unshift(siblings.length > 1 ? `${step.localName}:nth-child(${siblings.indexOf(step) + 1})` : step.localName);
  }
  return [...(element.getRootNode() === document ? ["body"] : []), ...steps].join(">");
}

/**
 * The controls among `sightings` that a visitor can see, and how each that discloses something is operated.
 * @param {Sighting[]} sightings @param {Trigger[]} triggers @param {string} acting A selector for markup that acts.
 * @param {Sighting[]} wholePage
 */
function listControls(sightings, triggers, acting, wholePage = sightings) {
  const seen = new Set(wholePage.filter(isSeen).map(({ node }) => node));
  const [triggered, restyled] = [triggeredElements(triggers, seen), restyledUnderTheMouse(triggers, seen)];
  const hasMain = document.querySelector("main, [role=main]") !== null;
  /** @type {Map<string, number>} */
  const namesakes = new Map();
  const exactFactsOfPanel = memoized((/** @type {Element} */ panel) => (!seen.has(panel) || panel.matches("details") ? exactFactsOf(panel) : []));
  const controls = [];
  for (const { node: element } of sightings.filter(isSeen)) {
    if (!(element instanceof Element) || controls.length >= MOST_CONTROLS) continue;
    const gesture = gestureFor(element, seen, triggered);
    if (!gesture && !isControl(element) && !restyled.has(element)) continue;
    const { role, name } = identify(element);
    const nth = namesakes.get(`${role} ${name}`) ?? 0;
    namesakes.set(`${role} ${name}`, nth + 1);
    const [landmarks, panels] = [landmarksAround(element), gesture ? panelsOf(element) : []];
    const isInTemplate = !landmarks.includes("main") && (hasMain || landmarks.length > 0);
    const link = element.closest("a[href]:not([href^='#'], [href^='javascript:' i])");
    const submitter = element.closest("button:not([type=button i]), input[type=submit i], input[type=image i], input[type=reset i]");
    controls.push({
      role, name, nth, gesture, landmarks,
      label: helpers.elements.describe(element),
      kind: kindOf(element),
      selector: gesture ? selectorOf(element) : "",
      wiring: { rough: gesture ? wiringOf(element, panels) : [], exact: panels.flatMap(exactFactsOfPanel) },
      hasKnownPanel: gesture !== null && knownPanelsOf(element, seen).length > 0,
      content: isInTemplate ? 0 : digestOf(panels.map((panel) => contentOf(panel, seen)).join()),
      link: link && (URL.parse(link.getAttribute("href") ?? "", link.baseURI)?.href ?? ""),
      acts: Boolean(element.closest(acting) ?? Reflect.get(submitter ?? {}, "form")),
    });
  }
  return controls;
}

/**
 * Finds controls among `sightings`, which keep the names that they had when they were first asked for. What is a control
 * only by a style rule is known by its tag and classes.
 * @param {Sighting[]} sightings @returns {(wanted: ControlName) => Element | undefined}
 */
function controlFinder(sightings) {
  const seen = sightings.filter((sighting) => isSeen(sighting) && sighting.node === sighting.element).map(({ element }) => element);
  const [isOperable, labelOf, identityOf] = [memoized(isControl), memoized(helpers.elements.describe), memoized(identify)];
  return ({ role, name, nth, label }) => {
    const candidates = seen.filter((element) => isOperable(element) || labelOf(element) === label);
    return candidates.filter((element) => identityOf(element).role === role && identityOf(element).name === name)[nth];
  };
}

/** Where on the screen a pointer reaches the control, or null if something is in the way. @param {Element} control */
function pointAt(control) {
  const { x, y } = /** @type {{x?: number, y?: number}} */ (helpers.elements.choose([control], { visible: true, enabled: false, pointer: true }));
  return x === undefined || y === undefined ? null : { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
}
