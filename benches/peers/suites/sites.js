// Whole pages of real sites: against the peers, against judging kept captures again, and at ten times the size.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { editedMaterialManual, editedPostgresManual } from "../edits.js";
import { chromePath, peerVersion, setUp } from "../install.js";
import { duration, interleaved, memory, speedUp, table, times } from "../measure.js";
import { adminLte, everyNthPage, postgresManual, rewordedPages } from "../releases.js";
import { requesting, staticFiles, withServers } from "../servers.js";
import { backstop } from "../tools/backstop.js";
import { comparePages, newProject } from "../tools/journeys.js";
import { playwright } from "../tools/playwright.js";

/**
 * @typedef {import("../releases.js").Releases} Releases
 * @typedef {import("../servers.js").Server} Server
 * @typedef {import("../measure.js").Cost} Cost
 * @typedef {import("../install.js").Viewport} Viewport
 */

/**
 * @typedef {object} Row
 * @property {string} work
 * @property {() => Releases} releases
 * @property {Viewport[]} viewports Those of the peers. journeys chooses its own.
 * @property {number} [delay] Milliseconds before each response.
 * @property {number} [mustReach] The least speed-up that the project accepts.
 * @property {number} [goal]
 */

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 375, height: 800 };

const postgresSample = () => everyNthPage(postgresManual(), 29);
const adminLteSample = () => everyNthPage(adminLte(), 3);

/** @type {Record<string, Row>} */
export const SITE_ROWS = {
  edit: { work: "Three pages edited", releases: editedPostgresManual, viewports: [DESKTOP], mustReach: 20, goal: 50 },
  release: { work: "A release", releases: postgresSample, viewports: [DESKTOP], mustReach: 6, goal: 10 },
  theme: { work: "A new theme", releases: adminLteSample, viewports: [DESKTOP, PHONE], mustReach: 2, goal: 4 },
  material: { work: "One page edited", releases: editedMaterialManual, viewports: [DESKTOP], mustReach: 6, goal: 10 },
  latency: { work: "A release, at 80 ms a response", releases: postgresSample, viewports: [DESKTOP], delay: 80 },
};
const DEFAULT_ROWS = ["edit", "release", "theme", "material"];

const describe = (/** @type {Releases} */ { title, pages }) => `${title}, ${pages.length} pages`;

/**
 * @template T
 * @param {Releases} releases
 * @param {number} delay
 * @param {(servers: Server[]) => Promise<T>} work
 */
function serving({ folders }, delay, work) {
  const handlers = folders.map((folder) => staticFiles(folder, delay));
  return withServers(handlers, work);
}

/**
 * A contender that has to fetch every page from both servers.
 * @param {(urls: string[], pages: string[]) => Promise<Cost>} tool
 * @param {Server[]} servers
 * @param {Releases} releases
 */
function reading(tool, servers, { pages }) {
  const urls = servers.map(({ url }) => url);
  return () => requesting(servers, pages, () => tool(urls, pages));
}

/**
 * Runs journeys, and fails unless its verdict is right: speed is worth nothing without that.
 * @param {string[]} urls
 * @param {Releases} releases
 */
async function compareAndCheck(urls, releases) {
  const result = await comparePages(urls, releases.pages);
  if (releases.edited) {
    assert.deepEqual(result.failedPages, releases.edited, "the pages that failed are not those that were edited");
  } else {
    const reworded = rewordedPages(releases);
    assert(reworded.length > 0, "no page of the sample has other words");
    const missed = reworded.filter((page) => !result.failedPages.includes(page));
    assert.deepEqual(missed, [], "pages with other words passed");
  }
  return result;
}

/**
 * @param {number} rounds
 * @param {string[]} names Keys of `SITE_ROWS`.
 */
export async function sitesSuite(rounds, names = DEFAULT_ROWS) {
  const rows = [];
  for (const name of names) {
    const { work, viewports, delay = 0, mustReach, goal } = SITE_ROWS[name];
    const releases = SITE_ROWS[name].releases();
    const costs = await serving(releases, delay, (servers) =>
      interleaved(name, rounds, {
        journeys: reading((urls) => compareAndCheck(urls, releases), servers, releases),
        Playwright: reading((urls, pages) => playwright(urls, pages, viewports), servers, releases),
        BackstopJS: reading((urls, pages) => backstop(urls, pages, viewports), servers, releases),
      }),
    );
    const targets = [mustReach, goal].map((ratio) => (ratio ? `${ratio}x` : ""));
    rows.push([`${work}: ${describe(releases)}`, ...costs.map(duration), times(speedUp(costs)), ...targets]);
  }
  const peers = [`Playwright Test ${peerVersion("@playwright/test")}`, `BackstopJS ${peerVersion("backstopjs")}`];
  const browser = setUp(".", chromePath(), "--version");
  return `${table(["Work", "journeys", ...peers, "Speed-up", "Must reach", "Goal"], rows)}\n\nAll with ${browser}.`;
}

/** @param {number} rounds */
export async function rejudgeSuite(rounds) {
  const rows = [];
  for (const releases of [postgresSample(), adminLteSample()]) {
    const costs = await serving(releases, 0, async (servers) => {
      const urls = servers.map(({ url }) => url);
      const kept = newProject("rejudge");
      await comparePages(urls, releases.pages, kept);
      const rejudge = async () => {
        writeFileSync(join(kept, "journeys/compare/pages.differences"), `# edited at ${Date.now()}\n`);
        for (const { requested } of servers) requested.clear();
        const cost = await comparePages(urls, releases.pages, kept, ["--rejudge"]);
        assert(!servers.some(({ requested }) => requested.size > 0), "it visited a site");
        return cost;
      };
      return interleaved(describe(releases), rounds, { rejudge, full: reading(comparePages, servers, releases) });
    });
    rows.push([describe(releases), ...costs.map(duration), times(speedUp(costs))]);
  }
  return table(["Work", "`--rejudge`", "Full run", "Speed-up"], rows);
}

/** @param {number} rounds */
export async function scaleSuite(rounds) {
  const manual = postgresManual();
  const sample = everyNthPage(manual, 10);
  const [tenth, all] = await serving(manual, 0, (servers) =>
    interleaved(manual.title, rounds, {
      tenth: reading(comparePages, servers, sample),
      all: reading(comparePages, servers, manual),
    }),
  );
  const rows = [
    [describe(sample), duration(tenth), memory(tenth)],
    [describe(manual), duration(all), memory(all)],
    ["Growth", times(all.seconds / tenth.seconds), times(all.megabytes / tenth.megabytes)],
  ];
  return table(["Work", "Time", "Peak memory, without Chrome"], rows);
}
