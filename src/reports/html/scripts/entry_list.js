// The list of entries: selection, search and "Show more".

/* global all, one, make, link */
/* exported EntryList */

const ROWS_PER_STEP = 100;

/** @typedef {{ key: string, row: HTMLElement, link: HTMLAnchorElement, matches: boolean, text?: string }} Entry */

class EntryList {
  /** @param {Places} places */
  constructor(places) {
    this.places = places;
    this.addPages();
    /** @type {Entry | undefined} */
    this.selected = undefined;
    this.folds = all("ul.entries").map((element) => ({
      element,
      more: /** @type {HTMLElement} */ (element.nextElementSibling),
      limit: ROWS_PER_STEP,
      /** @type {Entry[]} */
      entries: [...element.children].map((row) => {
        const link = /** @type {HTMLAnchorElement} */ (row.firstElementChild);
        return { key: EntryList.keyOf(link.hash), row: /** @type {HTMLElement} */ (row), link, matches: true };
      }),
    }));
    this.entries = this.folds.flatMap((fold) => fold.entries);
    this.byKey = new Map(this.entries.map((entry) => [entry.key, entry]));
    for (const fold of this.folds) {
      fold.more.addEventListener("click", () => {
        const next = fold.entries.find((entry) => entry.matches && entry.row.hidden);
        fold.limit *= 2;
        this.layOut();
        next?.link.focus();
      });
    }
    this.layOut();
  }

  /**
   * What a fragment selects: `change=1f` for `#change=1f&page=/teas`.
   * @param {string} hash
   */
  static keyOf(hash) {
    const [kind = "overview", value = ""] = [...new URLSearchParams(hash.slice(1))][0] ?? [];
    return value ? `${kind}=${value}` : kind;
  }

  /**
   * The HTML that the entry shows, which is none for a page that {@link addPages} added.
   * @param {Entry} entry
   */
  static body(entry) {
    return entry.row.querySelector("noscript")?.textContent ?? "";
  }

  /** Gives a row to each page that has none, with those that simply passed last. */
  addPages() {
    const list = document.querySelector("#pages");
    if (!list) return;
    const listed = new Set(all("a", list).map((element) => EntryList.keyOf(element.getAttribute("href") ?? "")));
    const pages = [...this.places.pages.entries()].filter(([, page]) => !listed.has(`page=${page.id}`));
    pages.sort(([, a], [, b]) => Number(!a.result) - Number(!b.result));
    for (const [index, { id, result = "passed" }] of pages) {
      const element = link(this.places.hash(index), make("b", "", id), " ", make("span", "", result));
      element.className = result.split(",")[0];
      list.append(make("li", "", element));
    }
  }

  /**
   * The words of an entry. Dropping tags and decoding references is many times quicker than parsing its body.
   * @param {Entry} entry
   */
  text(entry) {
    if (entry.text !== undefined) return entry.text;
    const body = EntryList.body(entry)
      .replace(/<[^>]*>/g, "")
      .replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)));
    const pages = this.places.ofChanges.get(entry.key)?.map((place) => this.places.pages[place.page].id) ?? [];
    entry.text = `${entry.link.textContent} ${body} ${pages.join(" ")}`.toLowerCase();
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
      if (this.isBesideTheDetail) entry.link.scrollIntoView({ block: "nearest" });
    }
  }

  /** On a phone the list is below the detail, and scrolls with the page. */
  get isBesideTheDetail() {
    return getComputedStyle(one("#list")).overflowY === "auto";
  }

  /** @param {number} by */
  neighbour(by) {
    const matching = this.entries.filter((entry) => entry.matches);
    return matching[matching.findIndex((entry) => entry === this.selected) + by];
  }

  /**
   * Keeps the entries that hold every word of `query`, and returns them.
   * @param {string} query
   */
  search(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    for (const entry of this.entries) entry.matches = words.every((word) => this.text(entry).includes(word));
    this.layOut();
    return this.entries.filter((entry) => entry.matches);
  }
}
