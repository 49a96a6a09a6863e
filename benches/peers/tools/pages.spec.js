// Runs in a copy beside the installed peers. It uses `toMatchSnapshot`, Playwright's fastest check: `toHaveScreenshot`
// and `toMatchAriaSnapshot` read each page again, and keep retrying one that differs.

import { createRequire } from "node:module";

/** @typedef {{ goto: Function, locator: Function, screenshot: Function }} Page */

const { expect, test } = createRequire(import.meta.url)("@playwright/test");

for (const [index, path] of (process.env.PAGES ?? "").split("\n").entries()) {
  test(path, async (/** @type {{ page: Page }} */ { page }) => {
    await page.goto(`${process.env.SITE}/${path}`);
    expect.soft(await page.locator("body").ariaSnapshot()).toMatchSnapshot(`${index}.txt`);
    expect.soft(await page.screenshot({ fullPage: true, animations: "disabled" })).toMatchSnapshot(`${index}.png`);
    test.info().annotations.push({ type: "compared" });
  });
}
