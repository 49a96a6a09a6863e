// Our own commands, with default settings.

import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { HERE, chromePath, readJson, workFolder } from "../install.js";
import { timed } from "../measure.js";

/**
 * The parts of report.json that show what was done.
 * @typedef {object} Report
 * @property {{ id: string, status: string, compared: { responses: number } }[]} outcomes
 * @property {{ occurrences: { count: number }[] }[]} changes
 */

export const JOURNEYS = resolve(process.env.JOURNEYS_BIN || join(HERE, "../../target/release/journeys"));

/**
 * An empty project that is its own root.
 * @param {string} name
 */
export function newProject(name) {
  const project = workFolder(name);
  for (const folder of [".git", "journeys/compare"]) mkdirSync(join(project, folder), { recursive: true });
  return project;
}

/**
 * Runs `journeys compare` and reads its report.
 * @param {string[]} args
 * @param {Parameters<typeof timed>[1]} options
 */
export async function compare(args, options) {
  const reportFile = join(options.cwd, "artifacts/report.json");
  rmSync(reportFile, { force: true });
  const cost = await timed([JOURNEYS, "compare", ...args, "--artifacts", "artifacts"], options);
  return { ...cost, report: /** @type {Report} */ (readJson(reportFile)) };
}

/**
 * Compares the pages, each of which has to pass or fail.
 * @param {string[]} urls
 * @param {string[]} pages
 * @param {string} project
 * @param {string[]} flags
 */
export async function comparePages(urls, pages, project = newProject("journeys"), flags = []) {
  writeFileSync(join(project, "pages.txt"), pages.join("\n"));
  const args = [...urls, "--pages", "pages.txt", "--allow", "127.0.0.1", ...flags];
  const result = await compare(args, { cwd: project, exits: [0, 1], env: { CDP_CHROME: chromePath() } });
  const statuses = new Map(result.report.outcomes.map(({ id, status }) => [id, status]));
  const statusOf = (/** @type {string} */ page) => statuses.get(`/${page}`);
  const unjudged = pages.filter((page) => statusOf(page) !== "passed" && statusOf(page) !== "failed");
  assert.deepEqual(unjudged, [], "some pages neither passed nor failed");
  return { ...result, failedPages: pages.filter((page) => statusOf(page) === "failed") };
}
