// Shows what the address selects, and handles the keys.

/* global all, one, make, link, copyRule, Places, EntryList, Viewer, AcceptedRules */

class ReportPage {
  constructor() {
    this.main = one("main");
    this.overview = one("#overview");
    this.places = new Places();
    this.list = new EntryList(this.places);
    this.accepted = new AcceptedRules(this.list.byKey);
    /** @type {string[]} the fragments that `[` and `]` lead to */
    this.otherPlaces = [];
  }

  /**
   * Goes somewhere at once, so that a key that follows acts on what is there, and adds nothing to the history.
   * @param {string | undefined} hash
   */
  replace(hash) {
    if (!hash) return;
    history.replaceState(null, "", hash);
    this.show(hash);
    this.focus();
  }

  /** @param {string} hash */
  show(hash) {
    const key = EntryList.keyOf(hash);
    const entry = this.list.byKey.get(key) ?? this.firstOfGroup(key);
    const page = this.places.pageIndexes.get(new URLSearchParams(hash.slice(1)).get("page") ?? "");
    this.list.select(entry);
    this.otherPlaces = [];
    if (entry) {
      this.main.innerHTML = EntryList.body(entry);
      if (entry.key.startsWith("change=")) this.fillChange(entry.key, page);
      if (entry.key.startsWith("page=")) this.fillPage(entry.key.slice("page=".length));
      this.fillGaps();
    } else {
      this.main.replaceChildren((key === "accepted" && this.accepted.page()) || this.overview);
      const lost = "What this link leads to is not in this report. It may have changed or gone since.";
      if (key.includes("=")) this.main.prepend(make("p", "notice warn", lost));
    }
    for (const button of all("[data-copy]", this.main)) button.onclick = () => copyRule(button);
    this.main.scrollTop = 0;
  }

  /** Puts the keyboard, and on a phone the window, at the start of what is shown. */
  focus() {
    const heading = one("h2", this.main);
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  /** @param {string} key */
  firstOfGroup(key) {
    const section = all("#list > section").find((it) => key === `group=${it.dataset.title}`);
    return section && this.list.entries.find((entry) => section.contains(entry.row));
  }

  /**
   * @param {string} change
   * @param {number | undefined} page the one that the link names
   */
  fillChange(change, page) {
    const places = this.places.ofChanges.get(change) ?? [];
    const withPicture = places.find((place) => this.places.screenshotsAt(place));
    const current = places.find((place) => place.page === page) ?? withPicture ?? places[0];
    this.accepted.offer(this.main, change);
    if (!current) return;
    this.places.list(one(".places", this.main), places, { change, current });
    const index = places.indexOf(current);
    const neighbours = [places.at(index - 1), places[(index + 1) % places.length]];
    this.otherPlaces = neighbours.map((place) => this.places.hash((place ?? current).page, change));

    const nameOf = (/** @type {Place} */ place) => this.places.pages[place.page].id;
    const where = make("p", "where", "In ", link(this.places.hash(current.page), nameOf(current)));
    const evidence = one(".evidence", this.main);
    evidence.replaceChildren(where);
    if (current.actions) {
      where.append(", after these steps:");
      evidence.append(make("div", "rule steps", make("pre", "", current.actions.join("\n"))));
    }
    const images = this.places.screenshotsAt(current);
    if (images) {
      new Viewer(evidence, images, current.regions ?? [], current.before);
    } else if (withPicture) {
      const other = link(this.places.hash(withPicture.page, change), nameOf(withPicture));
      evidence.append(make("p", "where", "There is no picture of it here, but there is one in ", other, "."));
    }
  }

  /** @param {string} id */
  fillPage(id) {
    const index = this.places.pageIndexes.get(id) ?? 0;
    const { result = "passed", notices = [], images = [] } = this.places.pages[index];
    if (!this.main.firstChild) {
      const kicker = make("p", "kicker", make("strong", "", result[0].toUpperCase() + result.slice(1)));
      const body = [...notices.map((notice) => make("p", "notice", notice)), make("div", "evidence")];
      this.main.append(make("article", result.split(",")[0], kicker, make("h2", "", id), ...body));
    }
    const evidence = one(".evidence", this.main);
    const rows = this.places.changesOn(index).flatMap((change) => {
      const entry = this.list.byKey.get(change);
      if (!entry) return [];
      const title = link(this.places.hash(index, change), one("b", entry.link).textContent ?? "");
      return [make("li", "", title, make("small", "", entry.row.closest("section")?.dataset.title ?? ""))];
    });
    if (rows.length > 0) evidence.append(make("h3", "", "Changes"), make("ul", "rows", ...rows));
    for (const set of images) {
      evidence.append(make("h3", "", `Screenshot ${decodeURIComponent(set.stem).split("/").at(-1)}`));
      new Viewer(evidence, set, []);
    }
  }

  fillGaps() {
    for (const container of all("[data-gap]", this.main)) {
      const places = this.places.ofGaps[Number(container.dataset.gap)].map((page) => ({ page }));
      if (places.length > 0) this.places.list(container, places);
    }
  }

  /** @param {string} query */
  search(query) {
    const found = this.list.search(query);
    one("#status").textContent = query ? `${found.length} of ${this.list.entries.length} entries match` : "";
    if (!this.list.isBesideTheDetail) return;
    if (found.length === 0) {
      this.main.replaceChildren(make("h2", "rest", "Nothing matches."));
      return;
    }
    // Unlike following a link, this leaves the keyboard in the search box.
    if (query.trim()) history.replaceState(null, "", found[0].link.hash);
    this.show(location.hash);
  }
}

function toggleTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

/** @param {ReportPage} page */
function listenForKeys(page) {
  const search = /** @type {HTMLInputElement} */ (one("#search"));
  search.addEventListener("input", () => page.search(search.value));
  /** @type {Record<string, () => void>} */
  const keys = {
    "[": () => page.replace(page.otherPlaces[0]),
    "]": () => page.replace(page.otherPlaces[1]),
    "/": () => search.select(),
  };
  addEventListener("keydown", (event) => {
    if (event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))) return;
    if (event.target === search) {
      if (event.key === "Enter" || (event.key === "Escape" && !search.value)) {
        event.preventDefault();
        page.focus();
      }
      return;
    }
    const button = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
    const action = button instanceof HTMLElement ? () => button.click() : keys[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

function startReport() {
  const page = new ReportPage();
  for (const time of all("time")) {
    const date = new Date(time.textContent ?? "");
    if (date.getTime()) time.textContent = date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
  page.show(location.hash);
  const follow = () => {
    page.show(location.hash);
    page.focus();
  };
  if (location.hash) page.focus();
  addEventListener("hashchange", follow);
  addEventListener("click", ({ target }) => {
    // A link to where the address is already causes no hashchange.
    if (target instanceof Element && target.closest("a")?.href === location.href) follow();
  });
  for (const button of all("[data-step]")) {
    button.addEventListener("click", () => page.replace(page.list.neighbour(Number(button.dataset.step))?.link.hash));
  }
  one("#theme").addEventListener("click", toggleTheme);
  listenForKeys(page);
}

startReport();
