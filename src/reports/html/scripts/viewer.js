// Two screenshots: close up, side by side, under a slider, or as their diff.

/* global all, one, make */
/* exported Viewer */

/** The reader's choices, which carry over from one entry to the next. */
const viewing = { view: "close", zoomed: false };

/** Pixels of the page that a close-up shows around a region. */
const SURROUNDINGS = 48;
/** A close-up scrolls sideways rather than shrink its words further. */
const SMALLEST_SCALE = 0.6;
/** The width below which two close-ups go one above the other. */
const NARROW = 600;

class Viewer {
  /**
   * @param {HTMLElement} parent
   * @param {Screenshots} images
   * @param {Box[]} regions where the change is in the target
   * @param {Box[]} before the same places in the baseline
   */
  constructor(parent, images, regions, before = regions) {
    const template = /** @type {HTMLTemplateElement} */ (one("#viewer"));
    this.root = /** @type {HTMLElement} */ (one(".viewer", template.content).cloneNode(true));
    this.images = images;
    this.regions = { baseline: before, target: regions };
    this.region = 0;
    this.width = Math.max(images.sizes[0][0], images.sizes[1][0]);
    this.height = Math.max(images.sizes[0][1], images.sizes[1][1]);
    if (regions.length === 0) one('[data-view="close"]', this.root).remove();
    if (regions.length < 2) one('[aria-label="Regions"]', this.root).remove();
    this.root.addEventListener("click", ({ target }) => {
      if (!(target instanceof HTMLButtonElement)) return;
      const { view, jump } = target.dataset;
      if (jump) this.region = (this.region + Number(jump) + regions.length) % regions.length;
      else if (view) viewing.view = view;
      else viewing.zoomed = !viewing.zoomed;
      this.draw();
    });
    parent.append(this.root);
    this.draw();
  }

  get view() {
    return viewing.view === "close" && this.regions.target.length === 0 ? "side" : viewing.view;
  }

  draw() {
    for (const button of all("[data-view]", this.root)) button.ariaPressed = `${button.dataset.view === this.view}`;
    one("[data-zoom]", this.root).ariaPressed = `${viewing.zoomed}`;
    const panes = one(".panes", this.root);
    panes.style.cssText = viewing.zoomed ? `--canvas: ${this.width}px` : `--canvas: min(100%, ${this.width}px)`;
    panes.classList.remove("close", "stacked");
    if (this.view === "close") this.frameRegion(panes);
    panes.replaceChildren(...this.panes());

    const total = this.regions.target.length;
    one("output", this.root).textContent = total > 1 ? `${this.region + 1} of ${total}` : "";
    const scrollers = all(".scroller", this.root);
    scrollers.forEach(Viewer.centre);
    if (scrollers.length === 2) Viewer.scrollTogether(scrollers[0], scrollers[1]);
  }

  /**
   * Sizes the panes for the current region, with both in sight.
   * @param {HTMLElement} panes
   */
  frameRegion(panes) {
    const boxes = [this.regions.baseline[this.region], this.regions.target[this.region]];
    const width = Math.max(...boxes.map((box) => box[2])) + SURROUNDINGS;
    const height = Math.max(...boxes.map((box) => box[3])) + 2 * SURROUNDINGS;
    const room = this.root.clientWidth;
    const isStacked = room < NARROW || (width > room / 2 && height < width / 3);
    const fitted = Math.min(1, (isStacked ? room : room / 2) / width);
    const scale = Math.max(SMALLEST_SCALE, fitted) * (viewing.zoomed ? 2 : 1);
    panes.classList.toggle("stacked", isStacked);
    panes.classList.add("close");
    panes.style.cssText = `--canvas: ${this.width * scale}px; --wanted: ${height * scale}px`;
  }

  panes() {
    const { stem, sizes, pixels } = this.images;
    const before = this.picture(`${stem}.baseline.png`, "The baseline's screenshot", sizes[0]);
    const after = this.picture(`${stem}.target.png`, "The target's screenshot", sizes[1]);
    const outlines = this.outlines(this.regions.target);
    if (this.view === "highlight") {
      const picture = this.picture(`${stem}.diff.png`, "What differs between the screenshots", [this.width, this.height]);
      const legend = ["added", "removed", "changed", "moved", "explained"].map((mark) => make("span", mark, mark));
      const caption = [make("div", "legend", ...legend), `${pixels.toLocaleString("en")} pixels in all`];
      return [this.pane(caption, [picture, ...outlines])];
    }
    if (this.view === "slider") {
      const range = Object.assign(document.createElement("input"), { type: "range", step: "any", ariaLabel: "Slider" });
      const figure = this.pane(["Before", range, "After"], [before, make("div", "cover", after), ...outlines]);
      Viewer.slide(one(".canvas", figure), range);
      return [figure];
    }
    return [
      this.pane([`Before · ${sizes[0].join(" × ")}`], [before, ...this.outlines(this.regions.baseline)]),
      this.pane([`After · ${sizes[1].join(" × ")}`], [after, ...outlines]),
    ];
  }

  /**
   * @param {string} src
   * @param {string} alt
   * @param {number[]} size
   */
  picture(src, alt, [width, height]) {
    return this.lay(Object.assign(make("img", ""), { alt, src }), [0, 0, width, height]);
  }

  /** @param {Box[]} regions */
  outlines(regions) {
    return regions.map((box, index) => this.lay(make("div", index === this.region ? "region current" : "region"), box));
  }

  /**
   * Places `element` in shares of the canvas, so that it holds at any scale.
   * @param {HTMLElement} element
   * @param {Box} box
   */
  lay(element, [left, top, width, height]) {
    const across = (/** @type {number} */ pixels) => `${(100 * pixels) / this.width}%`;
    const down = (/** @type {number} */ pixels) => `${(100 * pixels) / this.height}%`;
    Object.assign(element.style, { left: across(left), top: down(top), width: across(width), height: down(height) });
    return element;
  }

  /**
   * @param {(string | Node)[]} caption
   * @param {HTMLElement[]} layers
   */
  pane(caption, layers) {
    const canvas = make("div", "canvas", ...layers);
    canvas.style.aspectRatio = `${this.width} / ${this.height}`;
    const scroller = Object.assign(make("div", "scroller", canvas), { tabIndex: 0 });
    return make("figure", "", make("figcaption", "", ...caption), scroller);
  }

  /**
   * Shows the current region: centred if it fits, else from its top left corner.
   * @param {HTMLElement} scroller
   */
  static centre(scroller) {
    const [region] = all(".current", scroller);
    if (!region) return;
    const left = region.offsetLeft - Math.max(16, (scroller.clientWidth - region.offsetWidth) / 2);
    scroller.scrollTo(left, region.offsetTop - Math.max(16, (scroller.clientHeight - region.offsetHeight) / 2));
  }

  /**
   * Keeps two panes as far apart as they are now. Only the one in use leads, or they would push each other.
   * @param {HTMLElement} first
   * @param {HTMLElement} second
   */
  static scrollTogether(first, second) {
    /** @type {HTMLElement | undefined} */
    let inUse;
    for (const [leader, follower] of [
      [first, second],
      [second, first],
    ]) {
      const left = follower.scrollLeft - leader.scrollLeft;
      const top = follower.scrollTop - leader.scrollTop;
      for (const type of ["pointerover", "wheel", "focus"]) leader.addEventListener(type, () => (inUse = leader), { passive: true });
      leader.addEventListener("scroll", () => {
        if (inUse === leader) follower.scrollTo(leader.scrollLeft + left, leader.scrollTop + top);
      });
    }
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
}
