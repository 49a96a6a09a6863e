/* exported installLooks */
/* global helpers, survey, controlFinder, pointAt, unreadableColours, rgbaOf */

/** Reads how a control looks at rest, with the focus, and under the mouse. */
function installLooks() {
  const PROPERTIES = [
    "color", "background-color", "background-image", "border-top", "border-bottom", "box-shadow", "outline", "opacity",
    "text-decoration-line", "font-weight", "transform", "scale", "translate", "filter", "visibility", "cursor",
  ];
  const MOST_NEIGHBOURS = 12;

  /** @type {ReturnType<typeof controlFinder> | undefined} */
  let find;
  /** @type {any} */
  let control;

  const blur = () => /** @type {HTMLElement | null} */ (helpers.elements.focused())?.blur();

  /** What draws nothing reads as `none`. @param {CSSStyleDeclaration} style @param {string} name */
  function valueOf(style, name) {
    const value = style.getPropertyValue(name).replaceAll(location.origin, "");
    const isClear = (/** @type {string} */ text) => rgbaOf(/^[a-z]+\([^)]*\)/.exec(text)?.[0] ?? "black")[3] === 0;
    if (name === "box-shadow") {
      return value.split(/,\s*(?![^(]*\))/).filter((layer) => !isClear(layer) && !layer.endsWith("0px 0px 0px 0px")).join(", ") || "none";
    }
    if (!/^(outline|border)/.test(name)) return value;
    const [line, width, colour] = ["style", "width", "color"].map((part) => style.getPropertyValue(`${name}-${part}`));
    return line === "none" || (line !== "auto" && (width === "0px" || isClear(colour))) ? "none" : `${width} ${line} ${colour}`;
  }

  /** @param {Element} element @param {string} prefix @param {string} [pseudo] @returns {[string, string][]} */
  function stylesOf(element, prefix, pseudo) {
    const style = getComputedStyle(element, pseudo);
    if (pseudo && style.content === "none") return [];
    // A mark that a state draws is often there all along, with no size.
    const names = pseudo ? [...PROPERTIES, "width"] : PROPERTIES;
    return names.map((name) => [prefix + name, valueOf(style, name)]);
  }

  /** @param {Element} element */
  const withPseudos = (element) => [...stylesOf(element, ""), ...stylesOf(element, "before-", "::before"), ...stylesOf(element, "after-", "::after")];

  function read() {
    // A transition begins when styles are next computed.
    void getComputedStyle(control).color;
    helpers.settling.finishAnimations(Infinity);
    const texts = document.createTreeWalker(control, NodeFilter.SHOW_TEXT, (node) => (/\w/.test(node.nodeValue ?? "") ? 1 : 3));
    const label = texts.nextNode()?.parentElement ?? control;
    const ofTheLabel = label === control ? [] : stylesOf(label, "label-").filter(([name]) => /-(color|text-decoration-line)$/.test(name));
    return {
      styles: [...withPseudos(control), ...ofTheLabel],
      unreadable: /\w/.test(label.textContent) ? unreadableColours(label, () => [label]) : null,
    };
  }

  /** A ring may be drawn by a wrapper, a part or the label beside the control. */
  function stylesNearby() {
    const near = [control.parentElement, control.parentElement?.parentElement, control.nextElementSibling, ...control.querySelectorAll("*")];
    return near.filter(Boolean).slice(0, MOST_NEIGHBOURS).flatMap(withPseudos).join();
  }

  return {
    /** Null if there is no such control. @param {ControlName} wanted */
    focusOn(wanted) {
      find ??= controlFinder(survey());
      blur();
      control = find(wanted);
      if (!control) return null;
      const [atRest, nearbyAtRest] = [read(), stylesNearby()];
      control.focus({ focusVisible: true, preventScroll: true });
      if (helpers.elements.focused() !== control) return { atRest, focused: null, showsFocus: false };
      const focused = read();
      const hasCaret = control.matches(":read-write");
      return { atRest, focused, showsFocus: hasCaret || JSON.stringify(focused) !== JSON.stringify(atRest) || stylesNearby() !== nearbyAtRest };
    },

    hasKeptFocus: () => helpers.elements.focused() === control,

    /** Where to hover it, or null if something is in the way. @param {ControlName} wanted */
    aimAt(wanted) {
      blur();
      control = find?.(wanted);
      return control ? pointAt(control) : null;
    },

    hovered: () => (control.matches(":hover") ? read() : null),
  };
}
