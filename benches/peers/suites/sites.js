// Whole pages of real sites: against the peers, against judging kept captures again, and at ten times the size.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { chromePath, peerVersion, setUp } from "../install.js";
import { duration, interleaved, memory, speedUp, table, times } from "../measure.js";
import { adminLte, everyNthPage, postgresManual } from "../releases.js";
import { requesting, staticFiles, withServers } from "../servers.js";
import { backstop } from "../tools/backstop.js";
import { comparePages, newProject } from "../tools/journeys.js";
import { playwright } from "../tools/playwright.js";

/**
 * @typedef {import("../releases.js").Releases} Releases
 * @typedef {import("../servers.js").Server} Server
 * @typedef {import("../measure.js").Cost} Cost
 */

const DELAY_MS = 80;

const samples = () => [everyNthPage(postgresManual(), 29), everyNthPage(adminLte(), 3)];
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

/** @param {number} rounds */
export async function sitesSuite(rounds) {
  const rows = [];
  for (const releases of samples()) {
    for (const delay of [0, DELAY_MS]) {
      const work = describe(releases) + (delay > 0 ? `, ${delay} ms a response` : "");
      const costs = await serving(releases, delay, (servers) =>
        interleaved(work, rounds, {
          journeys: reading(comparePages, servers, releases),
          Playwright: reading(playwright, servers, releases),
          BackstopJS: reading(backstop, servers, releases),
        }),
      );
      rows.push([work, ...costs.map(duration), times(speedUp(costs))]);
    }
  }
  const peers = [`Playwright Test ${peerVersion("@playwright/test")}`, `BackstopJS ${peerVersion("backstopjs")}`];
  const browser = setUp(".", chromePath(), "--version");
  return `${table(["Work", "journeys", ...peers, "Speed-up"], rows)}\n\nAll with ${browser}.`;
}

/** @param {number} rounds */
export async function rejudgeSuite(rounds) {
  const rows = [];
  for (const releases of samples()) {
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
