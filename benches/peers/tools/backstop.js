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
 */
export async function backstop([baseline, target], pages) {
  const cwd = workFolder("backstop");
  const config = {
    id: "pages",
    viewports: [{ label: "desktop", width: 1280, height: 800 }],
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
  assert.equal(compared.length, pages.length, `${compared.length} of ${pages.length} pages were compared`);
  return inSequence(reference, test);
}
