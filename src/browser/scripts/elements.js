/* exported installElements */

/**
 * @typedef {object} Locator
 * @property {"css" | "nth" | "text" | "label" | "attribute" | "testid"} kind
 * @property {string} value
 * @property {number} [index]
 * @property {string} [attribute]
 * @property {boolean} [exact]
 */

/** Finds elements, through shadow roots and in document order, and answers questions about them. */
function installElements() {
  const NOT_TEXT = "html, head, script, style, title, noscript, template";
  const NOT_TYPED = /^(button|checkbox|file|hidden|image|radio|reset|submit)$/;
  const SET_NOT_TYPED = /^(color|date|datetime-local|month|range|time|week)$/;

  /** @param {Document | ShadowRoot} root @param {Element[]} found */
  function all(root = document, found = []) {
    for (const element of root.querySelectorAll("*")) {
      found.push(element);
      if (element.shadowRoot) all(element.shadowRoot, found);
    }
    return found;
  }

  /** @param {string} selector */
  function query(selector) {
    try {
      document.createDocumentFragment().querySelector(selector);
    } catch {
      throw new Error(`${selector} is not a CSS selector`);
    }
    return all().filter((element) => element.matches(selector));
  }

  /** @param {string} text */
  const collapse = (text) => text.replace(/\s+/g, " ").trim();
  /** With composed accents, and plain spaces for no-break ones. @param {string} text */
  const asTyped = (text) => text.normalize().replace(/[\u00a0\u2007\u202f]/g, " ");
  /** @param {any} element @returns {string} */
  const innerText = (element) => element.innerText ?? element.textContent;
  /** @param {any} node @returns {Element | null} */
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;

  /** @param {Element} outer @param {Element | null} inner */
  function holds(outer, inner) {
    while (inner && inner !== outer) inner = parentOf(inner);
    return inner === outer;
  }

  /** @param {any} element @returns {string[]} */
  function labelsOf(element) {
    const ids = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/).filter(Boolean);
    const named = ids.map((/** @type {string} */ id) => element.getRootNode().getElementById(id)?.textContent ?? "");
    const own = [...(element.labels ?? [])].map((label) => {
      const copy = label.cloneNode(true);
      for (const control of copy.querySelectorAll("select, textarea")) control.remove();
      return copy.textContent;
    });
    return [...own, element.getAttribute("aria-label"), named.join(" ")].filter(Boolean);
  }

  /** @param {Locator} locator @returns {Element[]} */
  function find({ kind, value, index = 0, attribute = "", exact }) {
    const wanted = exact ? asTyped(value) : asTyped(value).toLowerCase();
    /** @param {string | null} text */
    const fits = (text) =>
      text !== null && (exact ? collapse(asTyped(text)) === wanted : collapse(asTyped(text)).toLowerCase().includes(wanted));
    switch (kind) {
      case "css":
        return query(value);
      case "nth":
        return [query(value).at(index)].filter((element) => element !== undefined);
      case "label":
        return all().filter((element) => labelsOf(element).some(fits));
      case "attribute":
        return all().filter((element) => fits(element.getAttribute(attribute)));
      case "testid":
        return all().filter((element) => element.getAttribute("data-testid") === value);
      case "text": {
        const matches = all().filter((element) => !element.matches(NOT_TEXT) && fits(innerText(element)));
        const outer = new Set();
        for (const match of matches) {
          for (let parent = parentOf(match); parent && !outer.has(parent); parent = parentOf(parent)) outer.add(parent);
        }
        return matches.filter((element) => !outer.has(element));
      }
    }
  }

  /** What a locator of this kind could find. @param {Locator} locator @returns {string[]} */
  function candidates({ kind, attribute = "data-testid" }) {
    /** @param {Element} element */
    function namesOf(element) {
      if (kind === "label") return labelsOf(element);
      if (kind === "attribute" || kind === "testid") return [element.getAttribute(attribute) ?? ""];
      if (kind === "text") return element.matches(NOT_TEXT) || element.childElementCount > 2 ? [] : [innerText(element)];
      return [element.id && `#${element.id}`, ...[...element.classList].map((name) => `.${name}`)];
    }
    return [...new Set(all().flatMap(namesOf).map(collapse))].filter((name) => name && name.length < 300).slice(0, 20000);
  }

  /** @param {Element} element */
  function isVisible(element) {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && getComputedStyle(element).visibility !== "hidden";
  }
  /** @param {Element} element */
  const isEnabled = (element) => !element.matches("[disabled], [aria-disabled=true], fieldset[disabled] *");
  /** @param {any} element */
  const isChecked = (element) => Boolean((element.control ?? element).checked) || element.ariaChecked === "true";
  /** @param {any} element */
  const isEditable = (element) =>
    (element.matches("input, textarea, select") || element.isContentEditable) &&
    isEnabled(element) &&
    !element.matches("[readonly], [aria-readonly=true]");

  function focused() {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  }

  /** @param {Element} element */
  function describe(element) {
    const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
    return element.localName + (element.id ? `#${element.id}` : classes.join(""));
  }

  /** @param {number} x @param {number} y */
  function elementAt(x, y) {
    let top = document.elementFromPoint(x, y);
    for (let inner; (inner = top?.shadowRoot?.elementFromPoint(x, y)) && inner !== top; ) top = inner;
    return top;
  }

  /** @param {Element} cover */
  const coveredBy = (cover) => `it is covered by ${describe(cover)} "${collapse(innerText(cover))}"`;

  /**
   * Where a point of a frame's window is in this one.
   * @param {HTMLElement[]} frames The frame's element, if it is still there.
   * @param {number} innerX @param {number} innerY @param {boolean} mustReach
   */
  function placeOutsideFrame([frame], innerX, innerY, mustReach) {
    if (!frame) return { problem: "its frame has gone" };
    const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
    const x = box.left + ((frame.clientLeft + parseFloat(style.paddingLeft) + innerX) * box.width) / frame.offsetWidth;
    const y = box.top + ((frame.clientTop + parseFloat(style.paddingTop) + innerY) * box.height) / frame.offsetHeight;
    const top = mustReach ? elementAt(x, y) : frame;
    return top === frame ? { x, y } : { problem: top ? coveredBy(top) : "it is outside the window" };
  }

  /** The point to click, or what covers it. @param {any} element */
  function aim(element) {
    let obstacle = "it is outside the window";
    for (const block of ["nearest", "center", "end", "start"]) {
      element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
      const box = [...element.getClientRects()].find((rect) => rect.width && rect.height);
      if (!box) return { problem: "it is not visible" };
      const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
      const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
      const top = elementAt(x, y);
      if (holds(element, top) || top?.closest("label")?.control === element) return { x, y };
      if (top) obstacle = coveredBy(top);
    }
    return { problem: obstacle };
  }

  /** @param {Element} element */
  function announce(element) {
    for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
  }

  /** @type {Record<string, (element: any) => boolean>} */
  const STATES = {
    visible: isVisible,
    hidden: (element) => !isVisible(element),
    attached: () => true,
    checked: isChecked,
    unchecked: (element) => !isChecked(element),
    enabled: isEnabled,
    disabled: (element) => !isEnabled(element),
    focused: (element) => element === focused() || element === document.activeElement,
    editable: isEditable,
    empty: (element) => !(element.matches("input, textarea") ? element.value : element.textContent.trim()),
  };

  /** @type {Record<string, (element: any, name: string) => string | null>} */
  const READS = {
    state: (element, name) => String(STATES[name](element)),
    text: innerText,
    content: (element) => element.textContent,
    html: (element) => element.innerHTML,
    value: (element) => String(element.value ?? ""),
    attribute: (element, name) => element.getAttribute(name),
    box: (element) =>
      ["x", "y", "width", "height"].map((key) => `${key}:`.padEnd(8) + element.getBoundingClientRect()[key]).join("\n"),
    styles(element) {
      const style = getComputedStyle(element);
      return [...style].sort().map((name) => `${name}: ${style.getPropertyValue(name)}`).join("\n");
    },
  };

  /** @type {any} The element that the running step acts on. */
  let chosen;

  return {
    all, query, find, holds, focused, describe, collapse, parentOf, isVisible, candidates, placeOutsideFrame,
    /** @param {Element[]} elements */
    isAnyVisible: (elements) => elements.some(isVisible),
    scrolled: () => [scrollX, scrollY],
    chosen: () => chosen,

    /** @param {Element[]} matches @param {string} what @param {string} name */
    read: (matches, what, name) => ({ count: matches.length, value: matches[0] ? READS[what]?.(matches[0], name) : null }),

    /**
     * Takes the first match that is fit to act on, or says why there is none.
     * @param {Element[]} matches @param {{visible: boolean, enabled: boolean, pointer: boolean}} needs
     */
    choose(matches, needs) {
      const visible = matches.filter((element) => !needs.visible || isVisible(element));
      chosen = visible.find((element) => !needs.enabled || isEnabled(element));
      if (chosen) return needs.pointer ? aim(chosen) : {};
      return { problem: visible.length ? "it is disabled" : matches.length ? "it is not visible" : "nothing matches" };
    },

    /** The new point to click, if the chosen element is no longer at this one. @param {number} x @param {number} y */
    followChosen(x, y) {
      /** @param {DOMRect} box */
      const isAround = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
      if (!chosen || [...chosen.getClientRects()].some(isAround)) return null;
      const point = aim(chosen);
      return point.problem ? null : point;
    },

    isChosenChecked: () => isChecked(chosen),
    focusChosen: () => chosen.focus(),
    revealChosen: () => chosen.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" }),

    /** The chosen element's box in the window, once it is in view. */
    chosenBox() {
      chosen.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const { x, y, width, height } = chosen.getBoundingClientRect();
      return [x, y, width, height];
    },

    /**
     * Readies the chosen control for text. Returns whether the text still has to be entered.
     * @param {string} text @param {boolean} isSecret @param {boolean} replace
     */
    beginTyping(text, isSecret, replace) {
      const control = chosen.control ?? chosen;
      if (control.type === "password" && !isSecret && text) {
        throw new Error("a password may not stand in a journey: write $env:NAME");
      }
      const hadFocus = control === focused();
      control.focus();
      if (!replace) {
        // Unlike `selectionStart`, this also moves the caret of email and number fields, and of editable elements.
        if (!hadFocus && isEditable(control)) getSelection()?.modify("move", "forward", "documentboundary");
        return true;
      }
      const takesText = control.isContentEditable || (control.matches("input, textarea") && !NOT_TYPED.test(control.type));
      if (!takesText) throw new Error(`${describe(control)} does not take text`);
      if (!isEditable(control)) throw new Error(`${describe(control)} is read-only`);
      if (SET_NOT_TYPED.test(control.type)) {
        Reflect.set(HTMLInputElement.prototype, "value", text, control);
        if (control.value !== text) throw new Error(`${describe(control)} does not take that value`);
        announce(control);
        return false;
      }
      if (control.select) control.select();
      else getSelection()?.selectAllChildren(control);
      return true;
    },

    /** The chosen file input, if it takes that many files. @param {number} count */
    fileInput(count) {
      const control = chosen.control ?? chosen;
      if (control.type !== "file") throw new Error(`${describe(control)} is not a file input`);
      if (count > 1 && !control.multiple) throw new Error(`${describe(control)} takes one file`);
      return control;
    },

    /** @param {string[]} values */
    selectOptions(values) {
      if (!(chosen instanceof HTMLSelectElement)) throw new Error(`${describe(chosen)} is not a <select>`);
      if (values.length > 1 && !chosen.multiple) throw new Error("this <select> takes one option");
      const options = [...chosen.options];
      const wanted = values.map((value) => {
        const option = options.find((o) => o.value === value) ?? options.find((o) => collapse(asTyped(o.label)) === asTyped(value));
        if (!option) throw new Error(`there is no option "${value}" among ${options.map((o) => o.label).join(", ")}`);
        if (option.matches(":disabled")) throw new Error(`the option "${value}" is disabled`);
        return option;
      });
      for (const option of options) option.selected = wanted.includes(option);
      announce(chosen);
    },

    /** A form that sets a new password has two such fields, or says so. */
    asksForPassword() {
      const fields = query("input[type=password]").filter(isVisible);
      return fields.length === 1 && !fields[0].matches("[autocomplete~=new-password]");
    },

    /**
     * Where the links lead, in document order.
     * @param {string | null} selector
     * @param {string} acting A selector for links that act.
     * @param {string} actionLike A selector for links that look as if they might.
     */
    links(selector, acting, actionLike) {
      const scope = selector === null ? null : query(selector)[0];
      if (scope === undefined) throw new Error(`nothing matches ${selector}`);
      const links = query("a[href], area[href]").filter((link) => !scope || holds(scope, link));
      return links.map((link) => ({
        url: URL.parse(link.getAttribute("href") ?? "", link.baseURI)?.href ?? "",
        text: [link.textContent, link.ariaLabel, link.getAttribute("title"), link.querySelector("img")?.alt]
          .map((text) => collapse(text ?? "").slice(0, 80))
          .join("\n"),
        acts: link.matches(acting),
        is_download: link.hasAttribute("download"),
        looks_like_an_action: link.matches(actionLike),
      }));
    },
  };
}
