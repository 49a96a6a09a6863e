/* global innerWidth, innerHeight */

import { before } from "@elastic/synthetics";
import { Guard } from "./guard.js";
import { Secrets, literal } from "./secrets.js";
import { Traffic } from "./traffic.js";

/** @typedef {import("playwright-core").Locator} Locator */

const ELEMENT_TIMEOUT_MS = 5000;
const LOAD_TIMEOUT_MS = 30000;

/** What the steps of one journey share. */
export class Visit {
  traffic = new Traffic();
  /** Whether the page has kept its document since this was last set. */
  sameDocument = true;

  /**
   * A push calls the journey with params alone, so the page is first touched in `before`.
   * @param {Parameters<import("@elastic/synthetics").JourneyCallback>[0]} tools
   * @param {{ domain: string, allow?: string[] }} hosts
   */
  constructor({ page, client, params }, hosts) {
    this.page = page;
    this.client = client;
    this.base = new URL(params.url.replace(/\/?$/, "/"));
    this.secrets = new Secrets(params);
    this.guard = new Guard(this.base, hosts);
    before(async () => {
      page.setDefaultTimeout(ELEMENT_TIMEOUT_MS);
      page.setDefaultNavigationTimeout(LOAD_TIMEOUT_MS);
      this.traffic.listen(page);
      client.on("Page.frameNavigated", ({ frame }) => (this.sameDocument &&= Boolean(frame.parentId)));
      await client.send("Page.enable");
      await this.guard.install(page.context());
    });
  }

  /**
   * A step that then waits for the page to settle, and fails if the page tried to write.
   * @param {() => Promise<unknown>} body
   */
  guarded(body) {
    return () =>
      this.secrets.hiddenFrom(async () => {
        const began = Date.now();
        try {
          await body();
          await this.traffic.settle(began);
        } finally {
          // A refused request explains a failure better than its consequence does.
          this.guard.check(new URL(this.page.url()));
        }
      });
  }

  /** @param {string} link */
  url(link) {
    return new URL(link, this.base).href;
  }

  /**
   * @param {number} dx
   * @param {number} dy
   * @param {Locator} [within]
   */
  async scroll(dx, dy, within) {
    const { width, height } = await this.page.evaluate(() => ({ width: innerWidth, height: innerHeight }));
    await (within ? within.hover({ force: true }) : this.page.mouse.move(width / 2, height / 2));
    await this.page.mouse.wheel(dx, dy);
  }

  /** @param {{ width: number, height: number, deviceScaleFactor: number, mobile: boolean }} screen */
  async emulate(screen) {
    await this.page.setViewportSize({ width: screen.width, height: screen.height });
    await this.client.send("Emulation.setDeviceMetricsOverride", screen);
    await this.client.send("Emulation.setTouchEmulationEnabled", { enabled: screen.mobile });
  }

  /** @param {string} userAgent */
  async setUserAgent(userAgent) {
    await this.client.send("Emulation.setUserAgentOverride", { userAgent });
  }

  /**
   * Answers the challenges of the site's own origin.
   * @param {string} username
   * @param {string} password
   */
  async setCredentials(username, password) {
    this.secrets.hide(Buffer.from(`${username}:${password}`).toString("base64"), "{credentials}");
    const credentials = { username, password, origin: this.base.origin };
    await this.page.context().setHTTPCredentials(credentials);
  }
}

/**
 * The first match that is visible.
 * @param {Locator} locator
 */
export function shown(locator) {
  return locator.filter({ visible: true }).first();
}

/**
 * The first match that is visible and enabled.
 * @param {Locator} locator
 */
export function ready(locator) {
  return shown(locator.and(locator.page().locator(':not(:disabled, [aria-disabled="true"])')));
}

/**
 * @param {string} text
 * @param {string} [flags]
 */
export function containing(text, flags) {
  return new RegExp(literal(text), flags);
}
