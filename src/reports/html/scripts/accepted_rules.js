// The changes that the reader has accepted, and the page that hands their rules over.

/* global all, one, EntryList */
/* exported AcceptedRules */

class AcceptedRules {
  /** @param {Map<string, Entry>} entries */
  constructor(entries) {
    /** @type {Map<string, { entry: string, text: string }>} by the digest of each rule */
    this.rules = new Map();
    this.entries = entries;
    // What was accepted in one run's report says nothing about the next.
    this.storageKey = `journeys ${one("time").textContent}`;
    try {
      this.rules = new Map(JSON.parse(sessionStorage.getItem(this.storageKey) ?? "[]"));
    } catch {
      // A sandboxed viewer has no storage, so there a reload forgets them.
    }
    for (const [digest, rule] of this.rules) {
      // A rule that was written meanwhile has left its change without a button to take it back.
      const entry = entries.get(rule.entry);
      if (entry && EntryList.body(entry).includes(digest)) entry.row.classList.add("accepted");
      else this.rules.delete(digest);
    }
    this.update();
  }

  update() {
    const tray = one("#tray");
    tray.hidden = this.rules.size === 0;
    tray.textContent = `${this.rules.size} accepted`;
    try {
      sessionStorage.setItem(this.storageKey, JSON.stringify([...this.rules]));
    } catch {
      // As above.
    }
  }

  /**
   * Makes the Accept button of a change work, if it has one.
   * @param {HTMLElement} body
   * @param {string} entry
   */
  offer(body, entry) {
    const [button] = all("[data-accept]", body);
    const digest = button?.dataset.accept;
    if (!digest) return;
    const show = () => {
      button.ariaPressed = `${this.rules.has(digest)}`;
      this.entries.get(entry)?.row.classList.toggle("accepted", this.rules.has(digest));
    };
    button.addEventListener("click", () => {
      const text = `${one(".suggestion pre", body).textContent}\n`;
      if (!this.rules.delete(digest)) this.rules.set(digest, { entry, text });
      show();
      this.update();
    });
    show();
  }

  /** None until a change is accepted. */
  page() {
    const template = document.querySelector("#accepted");
    if (!(template instanceof HTMLTemplateElement) || this.rules.size === 0) return undefined;
    const page = /** @type {HTMLElement} */ (one("article", template.content).cloneNode(true));
    const text = [...this.rules.values()].map((rule) => rule.text).join("\n");
    one("pre", page).textContent = text.trimEnd();
    for (const download of all("[data-download]", page)) {
      download.setAttribute("download", page.dataset.file?.split("/").at(-1) ?? "");
      download.setAttribute("href", URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })));
    }
    for (const button of all("[data-write]", page)) {
      button.addEventListener("click", () => this.write(one("[role=alert]", page)));
    }
    return page;
  }

  /** @param {HTMLElement} alert */
  async write(alert) {
    const body = JSON.stringify([...this.rules.keys()]);
    const request = fetch("accept", { method: "POST", headers: { "content-type": "application/json" }, body });
    const response = await request.catch(() => undefined);
    if (!response?.ok) {
      alert.textContent = response ? await response.text() : "Nothing was written: `journeys review` has ended.";
      alert.hidden = false;
      return;
    }
    this.rules.clear();
    this.update();
    history.replaceState(null, "", "#overview");
    location.reload();
  }
}
