// The behaviour of report.html. All markup comes from the templates; nothing here builds any from text.
"use strict";

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * An element that the templates always have.
 * @param {string} selector
 * @param {ParentNode} within
 */
function one(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// The list of entries: selection, search and "Show more".

const ROWS_PER_STEP = 100;

/** @typedef {{ row: HTMLElement, link: HTMLAnchorElement, matches: boolean, text?: string }} Entry */

class EntryList {
  /** @param {(entry: Entry | undefined) => void} onSelect */
  constructor(onSelect) {
    this.onSelect = onSelect;
    /** @type {Entry | undefined} */
    this.selected = undefined;
    this.folds = all("ul.entries").map((element) => ({
      element,
      more: /** @type {HTMLElement} */ (element.nextElementSibling),
      limit: ROWS_PER_STEP,
      /** @type {Entry[]} */
      entries: [...element.children].map((row) => ({
        row: /** @type {HTMLElement} */ (row),
        link: /** @type {HTMLAnchorElement} */ (row.firstElementChild),
        matches: true,
      })),
    }));
    this.entries = this.folds.flatMap((fold) => fold.entries);
    for (const fold of this.folds) {
      fold.more.addEventListener("click", () => {
        fold.limit *= 2;
        this.layOut();
      });
    }
    this.layOut();
  }

  /**
   * The HTML that the entry shows.
   * @param {Entry} entry
   */
  static body(entry) {
    return entry.row.lastElementChild?.textContent ?? "";
  }

  /**
   * The words of an entry. Dropping tags and decoding references is many times quicker than parsing its body.
   * @param {Entry} entry
   */
  static text(entry) {
    entry.text ??= EntryList.body(entry)
      .replace(/<[^>]*>/g, "")
      .replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)))
      .toLowerCase();
    return entry.text;
  }

  layOut() {
    const filled = new Set();
    for (const { element, entries, more, limit } of this.folds) {
      let matching = 0;
      for (const entry of entries) {
        const hidden = !entry.matches || (++matching > limit && entry !== this.selected);
        if (entry.row.hidden !== hidden) entry.row.hidden = hidden;
      }
      more.hidden = matching <= limit;
      more.textContent = `Show more (${matching - limit} left)`;
      element.closest("details")?.toggleAttribute("hidden", matching === 0);
      if (matching > 0 || entries.length === 0) filled.add(element.closest("section"));
    }
    for (const section of all("#list > section")) section.hidden = !filled.has(section);
  }

  /** @param {Entry | undefined} entry */
  select(entry) {
    this.selected?.link.removeAttribute("aria-current");
    this.selected = entry;
    if (entry) {
      entry.matches = true;
      if (entry.row.hidden) this.layOut();
      entry.row.closest("details")?.setAttribute("open", "");
      entry.link.setAttribute("aria-current", "true");
      entry.link.scrollIntoView({ block: "nearest" });
    }
    this.onSelect(entry);
  }

  /** @param {string} hash */
  selectByHash(hash) {
    this.select(this.entries.find((entry) => entry.link.getAttribute("href") === hash) ?? this.entries[0]);
  }

  /** @param {number} by */
  step(by) {
    const matching = this.entries.filter((entry) => entry.matches);
    const next = matching[matching.findIndex((entry) => entry === this.selected) + by];
    if (!next) return;
    this.select(next);
    next.link.focus();
    history.replaceState(null, "", next.link.hash);
  }

  /**
   * Keeps the entries that hold every word of `query`, and counts them.
   * @param {string} query
   */
  search(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    for (const entry of this.entries) entry.matches = words.every((word) => EntryList.text(entry).includes(word));
    this.layOut();
    const matching = this.entries.filter((entry) => entry.matches);
    if (words.length > 0 || !this.selected) this.select(matching[0]);
    return matching.length;
  }
}

// Two screenshots side by side, under a slider, or as their diff.

/** The reader's choices, which carry over from one entry to the next. */
const viewing = { view: "side", zoomed: false };

class Viewer {
  /** @param {HTMLElement[]} places the links to an entry's screenshots */
  constructor(places) {
    const template = /** @type {HTMLTemplateElement} */ (one("#viewer"));
    this.root = /** @type {HTMLElement} */ (one(".viewer", template.content).cloneNode(true));
    this.places = places;
    this.place = places[0];
    this.region = 0;
    this.place.parentElement?.after(this.root);
    const room = one("main").getBoundingClientRect().bottom - this.root.getBoundingClientRect().bottom;
    this.root.style.setProperty("--room", `${room}px`);

    for (const place of places) {
      place.addEventListener("click", (event) => {
        event.preventDefault();
        this.show(place);
      });
    }
    this.root.addEventListener("click", ({ target }) => {
      if (!(target instanceof HTMLButtonElement)) return;
      const { view, jump } = target.dataset;
      if (jump) return this.jump(Number(jump));
      if (view) viewing.view = view;
      else viewing.zoomed = !viewing.zoomed;
      this.draw();
    });
    this.show(this.place);
  }

  /** @returns {number[][]} left, top, width and height */
  get regions() {
    return JSON.parse(this.place.dataset.regions ?? "[]");
  }

  /** @param {HTMLElement} place */
  show(place) {
    this.place.removeAttribute("aria-current");
    place.setAttribute("aria-current", "true");
    this.place = place;
    this.region = 0;
    this.draw();
  }

  /** @param {number} by */
  step(by) {
    this.show(this.places[(this.places.indexOf(this.place) + by + this.places.length) % this.places.length]);
  }

  draw() {
    for (const button of all("[data-view]", this.root)) button.ariaPressed = `${button.dataset.view === viewing.view}`;
    one("[data-zoom]", this.root).ariaPressed = `${viewing.zoomed}`;
    this.root.classList.toggle("zoomed", viewing.zoomed);
    one(".panes", this.root).replaceChildren(...this.panes());

    const scrollers = all(".scroller", this.root);
    for (const scroller of scrollers) {
      scroller.addEventListener("scroll", () => {
        for (const other of scrollers) if (other !== scroller) other.scrollTo(scroller.scrollLeft, scroller.scrollTop);
      });
    }
    this.jump(0);
  }

  panes() {
    const { baseline = "", target = "", sizes = "[]" } = this.place.dataset;
    /** @type {number[]} */
    const [baselineWidth, baselineHeight, targetWidth, targetHeight] = JSON.parse(sizes);
    const [width, height] = [Math.max(baselineWidth, targetWidth), Math.max(baselineHeight, targetHeight)];
    const share = (/** @type {number} */ part, /** @type {number} */ whole) => `${(100 * part) / whole}%`;

    /** @type {(src: string, alt: string, ownWidth: number) => HTMLElement} */
    const picture = (src, alt, ownWidth) => {
      const image = Object.assign(make("img", ""), { loading: "lazy", alt, src });
      image.style.width = share(ownWidth, width);
      return image;
    };
    /** @type {(caption: (string | Node)[], layers: HTMLElement[]) => HTMLElement} */
    const pane = (caption, layers) => {
      const canvas = make("div", "canvas", ...layers);
      canvas.style.cssText = `--width: ${width}px; aspect-ratio: ${width} / ${height}`;
      const scroller = Object.assign(make("div", "scroller", canvas), { tabIndex: 0 });
      return make("figure", "", make("figcaption", "", ...caption), scroller);
    };
    const outlines = this.regions.map(([x, y, w, h]) => {
      const outline = make("div", "region");
      const box = { left: share(x, width), top: share(y, height), width: share(w, width), height: share(h, height) };
      Object.assign(outline.style, box);
      return outline;
    });
    const before = () => picture(baseline, "The baseline's screenshot", baselineWidth);
    const after = () => picture(target, "The target's screenshot", targetWidth);

    if (viewing.view === "side") {
      return [
        pane([`Baseline · ${baselineWidth} × ${baselineHeight}`], [before()]),
        pane([`Target · ${targetWidth} × ${targetHeight}`], [after(), ...outlines]),
      ];
    }
    if (viewing.view === "highlight") {
      const diff = picture(this.place.getAttribute("href") ?? "", "What differs between the screenshots", width);
      const pixels = Number(this.place.dataset.pixels).toLocaleString("en");
      const legend = ["added", "removed", "changed", "moved", "explained"].map((mark) => make("span", mark, mark));
      return [pane([make("div", "legend", ...legend), `${pixels} pixels in all`], [diff, ...outlines])];
    }
    const range = Object.assign(document.createElement("input"), { type: "range", step: "any", ariaLabel: "Slider" });
    const figure = pane(["Baseline", range, "Target"], [before(), make("div", "cover", after()), ...outlines]);
    Viewer.slide(one(".canvas", figure), range);
    return [figure];
  }

  /**
   * Ties the edge between the two pictures to `range`, and to dragging.
   * @param {HTMLElement} canvas
   * @param {HTMLInputElement} range
   */
  static slide(canvas, range) {
    const split = () => canvas.style.setProperty("--split", `${range.value}%`);
    const drag = (/** @type {PointerEvent} */ event) => {
      if (event.buttons !== 1) return;
      range.valueAsNumber = (100 * event.offsetX) / canvas.clientWidth;
      split();
    };
    range.addEventListener("input", split);
    canvas.addEventListener("pointerdown", drag);
    canvas.addEventListener("pointermove", drag);
    split();
  }

  /** @param {number} by */
  jump(by) {
    const outlines = all(".region", this.root);
    one('[aria-label="Regions"]', this.root).style.display = outlines.length > 0 ? "" : "none";
    one("output", this.root).textContent = "";
    if (outlines.length === 0) return;

    this.region = (this.region + by + outlines.length) % outlines.length;
    outlines.forEach((outline, index) => outline.classList.toggle("current", index === this.region));
    const [x, y, width, height] = this.regions[this.region];
    one("output", this.root).textContent =
      `Region ${this.region + 1} of ${this.place.dataset.count} · ${width} × ${height} at ${x}, ${y}`;

    // Centred if it fits, else from its top left corner.
    const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = outlines[this.region];
    for (const scroller of all(".scroller", this.root)) {
      const left = offsetLeft - Math.max(16, (scroller.clientWidth - offsetWidth) / 2);
      scroller.scrollTo(left, offsetTop - Math.max(16, (scroller.clientHeight - offsetHeight) / 2));
    }
    if (by !== 0) this.root.scrollIntoView({ block: "nearest" });
  }
}

// The page.

/** @param {HTMLElement} button */
async function copyRule(button) {
  const rule = /** @type {HTMLElement} */ (button.previousElementSibling);
  try {
    await navigator.clipboard.writeText(`${rule.textContent}\n`);
    button.firstChild?.replaceWith("Copied ");
  } catch {
    // A report served over plain HTTP has no clipboard.
    getSelection()?.selectAllChildren(rule);
    button.firstChild?.replaceWith("Selected: press Ctrl+C ");
  }
}

function toggleTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function startReport() {
  const main = one("main");
  const search = /** @type {HTMLInputElement} */ (one("#search"));
  /** @type {Viewer | undefined} */
  let viewer;

  const list = new EntryList((entry) => {
    main.innerHTML = entry ? EntryList.body(entry) : "";
    if (!entry) main.append(make("p", "rest", search.value ? "Nothing matches." : "There is nothing to look at."));
    main.scrollTop = 0;
    const places = all("a.place", main);
    viewer = places.length > 0 ? new Viewer(places) : undefined;
    for (const button of all("[data-copy]", main)) button.addEventListener("click", () => copyRule(button));
  });
  list.selectByHash(location.hash);
  addEventListener("hashchange", () => list.selectByHash(location.hash));
  one("#list").addEventListener("click", ({ target }) => {
    // A search moves the selection but not the address, so this link may cause no hashchange.
    const link = target instanceof Element && target.closest("a");
    if (link && link.hash === location.hash) list.selectByHash(link.hash);
  });
  one("#theme").addEventListener("click", toggleTheme);
  search.addEventListener("input", () => {
    const found = list.search(search.value);
    one("#status").textContent = search.value ? `${found} of ${list.entries.length} entries match` : "";
  });

  /** @type {Record<string, () => void>} */
  const keys = {
    j: () => list.step(1),
    k: () => list.step(-1),
    "]": () => viewer?.step(1),
    "[": () => viewer?.step(-1),
    "/": () => search.select(),
  };
  addEventListener("keydown", (event) => {
    if (event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))) return;
    if (event.target === search) {
      if (event.key === "Enter" || (event.key === "Escape" && !search.value)) {
        event.preventDefault();
        (list.selected?.link ?? main).focus();
      }
      return;
    }
    const button = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
    const action = button instanceof HTMLElement ? () => button.click() : keys[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });

  for (const time of all("time")) {
    const date = new Date(time.textContent ?? "");
    if (date.getTime()) time.textContent = date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

startReport();
