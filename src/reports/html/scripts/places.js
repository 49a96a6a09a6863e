// The pages, and which changes and gaps each has. data.rs writes the data.

/* global one, make, link */
/* exported Places */

/**
 * @typedef {number[]} Box left, top, width and height
 * @typedef {{ stem: string, sizes: number[][], pixels: number }} Screenshots
 * @typedef {{ id: string, result?: string, notices?: string[], images?: Screenshots[] }} ReportedPage
 * @typedef {{ page: number, times?: number, actions?: string[], image?: number, regions?: Box[], before?: Box[] }} Place
 */

/** Links to pages that show before "Show all". */
const FIRST_PLACES = 30;

class Places {
  constructor() {
    /** @type {{ pages: ReportedPage[], changes: [string, Place[]][], gaps: number[][] }} */
    const data = JSON.parse(one("#data").textContent ?? "");
    this.pages = data.pages;
    this.ofChanges = new Map(data.changes);
    this.ofGaps = data.gaps;
    this.pageIndexes = new Map(data.pages.map((page, index) => [page.id, index]));
  }

  /**
   * The fragment that opens a page, or a change as it is on that page.
   * @param {number} page
   * @param {string} [change]
   */
  hash(page, change) {
    const id = encodeURIComponent(this.pages[page].id).replaceAll("%2F", "/");
    return change ? `#${change}&page=${id}` : `#page=${id}`;
  }

  /** @param {Place} place */
  screenshotsAt({ page, image }) {
    return image === undefined ? undefined : this.pages[page].images?.[image];
  }

  /** @param {number} page */
  changesOn(page) {
    return [...this.ofChanges].filter(([, places]) => places.some((place) => place.page === page)).map(([key]) => key);
  }

  /**
   * Fills `container` with a link for each place.
   * @param {HTMLElement} container
   * @param {Place[]} places
   * @param {{ change?: string, current?: Place }} [options]
   */
  list(container, places, { change, current } = {}) {
    const toLink = (/** @type {Place} */ place) => {
      const times = place.times ? ` ×${place.times}` : "";
      const element = link(this.hash(place.page, change), this.pages[place.page].id + times);
      if (place === current) element.ariaCurrent = "true";
      return element;
    };
    container.replaceChildren(...places.slice(0, FIRST_PLACES).map(toLink));
    if (places.length <= FIRST_PLACES) return;

    const button = make("button", "", `Show all ${places.length}`);
    button.addEventListener("click", () => {
      button.remove();
      const rest = places.slice(FIRST_PLACES).map(toLink);
      for (const element of rest) container.append(element);
      rest[0].focus();
    });
    container.append(button);
  }
}
