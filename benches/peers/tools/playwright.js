// Playwright Test: update the snapshots on the baseline, then compare the target with them.

import assert from "node:assert/strict";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

import { HERE, launchOptions, peerFile, readJson, workFolder } from "../install.js";
import { inSequence, timed } from "../measure.js";

/**
 * @param {string[]} urls
 * @param {string[]} pages
 * @param {import("../install.js").Viewport[]} viewports
 */
export async function playwright([baseline, target], pages, viewports) {
  const views = pages.length * viewports.length;
  const cwd = workFolder("playwright");
  const config = {
    fullyParallel: true,
    workers: availableParallelism(),
    reporter: [["json", { outputFile: "report.json" }], ["dot"]],
    snapshotPathTemplate: "snapshots/{projectName}-{arg}{ext}",
    use: { launchOptions: launchOptions() },
    projects: viewports.map((viewport) => ({ name: String(viewport.width), use: { viewport } })),
  };
  writeFileSync(join(cwd, "playwright.config.js"), `export default ${JSON.stringify(config)};`);
  copyFileSync(join(HERE, "tools/pages.spec.js"), join(cwd, "pages.spec.js"));
  const command = [process.execPath, peerFile("@playwright/test/cli.js"), "test"];
  const on = (/** @type {string} */ site) => ({ SITE: site, PAGES: pages.join("\n") });

  const update = await timed([...command, "--update-snapshots"], { cwd, exits: [0], env: on(baseline) });
  assert.equal(readdirSync(join(cwd, "snapshots")).length, 2 * views, "some snapshots were not written");
  const compare = await timed(command, { cwd, exits: [0, 1], env: on(target) });
  /** @type {{ tests: { annotations: { type: string }[] }[] }[]} */
  const specs = readJson(join(cwd, "report.json")).suites[0].specs;
  const tests = specs.flatMap((spec) => spec.tests);
  const compared = tests.filter(({ annotations }) => annotations.some(({ type }) => type === "compared"));
  assert.equal(compared.length, views, `${compared.length} of ${views} views were compared`);
  return inSequence(update, compare);
}
