/* exported gestureFor, triggeredElements, restyledUnderTheMouse, panelsOf, knownPanelsOf, hasContent */
/* global helpers, CONTROLS */

/** @typedef {"click" | "hover"} Gesture */

/**
 * A style rule that shows something while another element is in some state, or restyles that. See `trigger.rs`.
 * @typedef {{state: string, trigger: string, shown: string | null}} Trigger
 */

const SAYS_THAT_IT_OPENS =
  "summary, [aria-expanded]:not(nav, ul), [aria-haspopup]:not([aria-haspopup=false]), [role=combobox]:not(select), [popovertarget], " +
  "[role=tab]:not([aria-selected=true]), [command=show-modal], [command$=-popover], [onclick*=showModal]";
/** These switch something on and off, which may be kept. */
const SWITCHES = "[aria-pressed], [role=switch], [role=checkbox], [role=tab][aria-selected=true], :disabled, [aria-disabled=true]";
const TOGGLES_A_SETTING = /button|switch|confirm|theme|dark|favou?rite|like|follow|star|vote|setting|^toggle$/i;
const CLASS_OF_A_MENU_BUTTON = /burger|(push|toggle|open|mobile)[-_]?(menu|nav)|(menu|nav|navbar|sidebar|drawer)[-_]*(toggle|button|btn)/i;
const NAME_OF_A_MENU_BUTTON = /^\W*((the|main|site|mobile|user|account) )?(men[uüú]|navigation|меню|メニュー|菜单|메뉴)\W*$/i;
const NAME_OF_AN_OPENER = /^\W*(open|show|toggle|expand) (\S+ ){0,2}(menu|nav|navigation|drawer|side ?bar|panel|filters)\W*$/i;
/** The three lines, as the usual sets of icons name them. */
const MENU_ICON = "[data-testid=MenuIcon], .fa-bars, .bi-list, .mdi-menu, .lucide-menu, .feather-menu, .anticon-menu, .icon-menu, .menu-icon";
const NAMES_A_PANEL = /^(aria-controls|aria-owns|popovertarget|commandfor|href|data-.*(target|toggle))$/;

/** The elements that a control names by their ids, or else the one that follows it. @param {Element} control */
function panelsOf(control) {
  const named = namedPanels(control);
  const beside = control.matches("summary") ? control.parentElement : (control.nextElementSibling ?? control.parentElement?.nextElementSibling);
  return named.length > 0 || !beside ? named : [beside];
}

/** The same, unless that is a guess: it names them, or is alone with a hidden menu. @param {Element} control @param {Set<Node>} seen */
function knownPanelsOf(control, seen) {
  const next = control.nextElementSibling;
  const isAloneWithAMenu = next && control.parentElement?.childElementCount === 2 && !seen.has(next) && next.querySelector(CONTROLS);
  return isAloneWithAMenu || control.matches("summary") ? panelsOf(control) : namedPanels(control);
}

/** @param {Element} control @returns {Element[]} */
function namedPanels(control) {
  const root = /** @type {Document} */ (control.getRootNode());
  const values = [...control.attributes].filter(({ name, value }) => NAMES_A_PANEL.test(name) && (name !== "href" || value.startsWith("#")));
  return values.flatMap(({ value }) => value.split(/[\s,#]+/)).flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * How a visitor has the element disclose something, if there is any sign that it does.
 * @param {Element} element @param {Set<Node>} seen @param {Map<Element, Gesture>} triggered @returns {Gesture | null}
 */
function gestureFor(element, seen, triggered) {
  if (element.matches(SWITCHES)) return null;
  const toggle = [...element.attributes].find(({ name }) => /^(data|uk)-.*toggle$/.test(name));
  if (toggle?.value === "tooltip") return null;
  const isToggle = toggle && !TOGGLES_A_SETTING.test(toggle.value) && !TOGGLES_A_SETTING.test(toggle.name) && !element.matches("input");
  if (isToggle || element.matches(SAYS_THAT_IT_OPENS) || isBareOpener(element, seen)) {
    // A click would follow the link, unless a script that may be broken prevents that.
    return element.matches("a[href]:not([href^='#'], [href^='javascript:' i])") ? "hover" : "click";
  }
  return triggered.get(element) ?? (opensUnderTheMouse(element, seen) ? "hover" : null);
}

/** A button that does not say that it opens something, and plainly does. @param {Element} element @param {Set<Node>} seen */
function isBareOpener(element, seen) {
  if (!element.matches("button, [role=button], a[href^='#'], a:not([href])")) return false;
  const hints = [element.id, ...[...element.attributes].filter(({ name }) => /^(class|data-.*)$/.test(name)).map(({ value }) => value)];
  if (CLASS_OF_A_MENU_BUTTON.test(hints.join(" "))) return true;
  // A link to a heading is no control, whatever it is called.
  if (element.matches("a[href]:not([href='#'])")) return false;
  const next = element.nextElementSibling;
  const text = element.textContent?.trim() ?? "";
  const name = element.getAttribute("aria-label") ?? (text || element.getAttribute("title")) ?? "";
  return (
    [NAME_OF_A_MENU_BUTTON, NAME_OF_AN_OPENER].some((pattern) => pattern.test(name)) ||
    (text === "" ? element.querySelector(MENU_ICON) !== null : text === "☰") ||
    namedPanels(element).some((panel) => !seen.has(panel)) ||
    (element.matches("li > a") && next !== null && next.matches("ul, [role=menu]") && !seen.has(next))
  );
}

/** @param {Element} element @param {Set<Node>} seen */
function opensUnderTheMouse(element, seen) {
  const listens = helpers.live.listenersOf(element).some(([type]) => /^(mouse|pointer)(enter|over)$/.test(type));
  if (!listens && !element.matches("[onmouseenter], [onmouseover]")) return false;
  return [...element.children, element.nextElementSibling].some((near) => near && !seen.has(near) && near.querySelector("a[href]"));
}

/**
 * The elements that show something by style rules alone: hover menus, the labels of hidden checkboxes, and the like.
 * @param {Trigger[]} triggers @param {Set<Node>} seen
 */
function triggeredElements(triggers, seen) {
  /** @type {Map<Element, Gesture>} */
  const triggered = new Map();
  for (const { state, trigger, shown } of triggers) {
    if (shown === null || ![trigger, shown].every(isASelector)) continue;
    for (const hidden of helpers.settling.queryAll(shown).filter((it) => !seen.has(it) && hasContent(it))) {
      const source = state === "target" ? hidden : nearest(hidden, trigger);
      for (const control of source ? controlsOf(source, state) : []) triggered.set(control, state === "hover" ? "hover" : "click");
    }
  }
  return triggered;
}

/** The first element in sight for each rule that restyles one, such as a card or a row. @param {Trigger[]} triggers @param {Set<Node>} seen */
function restyledUnderTheMouse(triggers, seen) {
  const selectors = triggers.filter(({ shown }) => shown === null).map(({ trigger }) => trigger).filter(isASelector);
  return new Set(selectors.map((selector) => helpers.settling.queryAll(selector).find((element) => seen.has(element))));
}

/** @param {string} text */
const isASelector = (text) => CSS.supports(`selector(${text})`);

/** A tick, an arrow or a heading's `¶` is only how a control looks. @param {Element} element */
const hasContent = (element) => /[\p{L}\p{N}]{2}/u.test(element.textContent ?? "");

/** Around the element, or before it or one of its ancestors. @param {Element} element @param {string} selector */
function nearest(element, selector) {
  for (let outer = /** @type {Element | null} */ (element); outer; outer = outer.parentElement) {
    if (outer !== element && outer.matches(selector)) return outer;
    for (let before = outer.previousElementSibling; before; before = before.previousElementSibling) {
      if (before.matches(selector)) return before;
    }
  }
  return null;
}

/** What a visitor operates to bring `source` into `state`. @param {Element} source @param {string} state @returns {Element[]} */
function controlsOf(source, state) {
  switch (state) {
    case "checked":
      // A field of a form is there to be sent.
      return source instanceof HTMLInputElement && !(source.form && source.name) ? [source, ...(source.labels ?? [])] : [];
    case "target":
      return source.id ? helpers.settling.queryAll(`a[href="#${CSS.escape(source.id)}"]`) : [];
    case "focus":
    case "focus-within":
      return [source, ...source.children].filter((it) => it.matches("[tabindex]:not(a[href], ul, input)")).slice(0, 1);
    default:
      return source.matches("html, body") ? [] : [source];
  }
}
