// BackstopJS, which compares screenshots only: `reference` on the baseline, then `test` on the target.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

import { launchOptions, peerFile, readJson, workFolder } from "../install.js";
import { inSequence, timed } from "../measure.js";

/**
 * @param {string[]} urls
 * @param {string[]} pages
 * @param {import("../install.js").Viewport[]} viewports
 */
export async function backstop([baseline, target], pages, viewports) {
  const views = pages.length * viewports.length;
  const cwd = workFolder("backstop");
  const config = {
    id: "pages",
    viewports: viewports.map((viewport) => ({ label: String(viewport.width), ...viewport })),
    scenarios: pages.map((page) => ({ label: page, referenceUrl: `${baseline}/${page}`, url: `${target}/${page}` })),
    // Its Puppeteer engine starts a browser for every page.
    engine: "playwright",
    engineOptions: { browser: "chromium", ...launchOptions() },
    asyncCaptureLimit: 2 * availableParallelism(),
    asyncCompareLimit: availableParallelism(),
    paths: { json_report: "report" },
    report: ["json"],
  };
  writeFileSync(join(cwd, "backstop.json"), JSON.stringify(config));
  const command = [process.execPath, peerFile("backstopjs/cli/index.js")];

  const reference = await timed([...command, "reference"], { cwd, exits: [0] });
  const test = await timed([...command, "test"], { cwd, exits: [0, 1] });
  /** @type {{ pair: { diff?: object, error?: string, engineErrorMsg?: string } }[]} */
  const tests = readJson(join(cwd, "report/jsonReport.json")).tests;
  const compared = tests.filter(({ pair }) => pair.diff && !pair.error && !pair.engineErrorMsg);
  assert.equal(compared.length, views, `${compared.length} of ${views} views were compared`);
  return inSequence(reference, test);
}
