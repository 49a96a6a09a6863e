// From a pair of PNG files to a diff PNG, as a whole process, with no tolerance in any tool.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import {
  BLAZEDIFF_VERSION,
  HERE,
  launchOptions,
  peerFile,
  peerVersion,
  pythonWithBlazediff,
  requirePeer,
  workFolder,
} from "../install.js";
import { duration, interleaved, speedUp, table, timed, times } from "../measure.js";
import { postgresManual } from "../releases.js";
import { staticFiles, withServers } from "../servers.js";
import { JOURNEYS } from "../tools/journeys.js";

/**
 * @typedef {object} Tool
 * @property {string[]} command
 * @property {number} differentExit
 * @property {Record<string, string>} [env]
 * @property {string[]} [startUp] For a library, its interpreter doing nothing: that time is not held against it.
 */

const WIDTH = 1280;
const HEIGHTS = [800, 6000, 20000];
const LONG_PAGE = "app-psql.html";
/** These runs are short, so they need more of them. */
const RUNS_IN_A_ROUND = 3;
const PNG_HEIGHT_OFFSET = 20;

/** The style sheet that makes each target. */
const CHANGES = {
  equal: "",
  "small change": ".refnamediv h2 { color: #0000aa !important }",
  shifted: ".refnamediv::after { content: 'One more paragraph'; display: block; height: 40px; background: gold }",
  "all changed": "html, body { background: #20242a !important } * { color: #e8e8d0 !important }",
};

/**
 * Writes `NAME-HEIGHT.png` for the baseline and for each change.
 * @param {string} folder
 * @param {string} site
 */
async function takeScreenshots(folder, site) {
  const browser = await requirePeer("@playwright/test").chromium.launch(launchOptions());
  try {
    const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHTS[0] } });
    const session = await page.context().newCDPSession(page);
    for (const [name, content] of Object.entries({ baseline: "", ...CHANGES })) {
      await page.goto(`${site}/${LONG_PAGE}`);
      if (content) await page.addStyleTag({ content });
      // Chrome cannot capture a page that it has not drawn yet.
      await page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))");
      for (const height of HEIGHTS) {
        const { data } = await session.send("Page.captureScreenshot", {
          clip: { x: 0, y: 0, width: WIDTH, height, scale: 1 },
          captureBeyondViewport: true,
          // Equal pixels in other bytes, so that no tool can skip decoding.
          optimizeForSpeed: name === "equal",
        });
        writeFileSync(join(folder, `${name}-${height}.png`), data, "base64");
      }
    }
  } finally {
    await browser.close();
  }
}

/**
 * @param {string[]} pair
 * @returns {Record<string, Tool>}
 */
function tools(pair) {
  const files = [...pair, "diff.png"];
  const odiff = requirePeer(peerFile("odiff-bin/binary.js")).findBinary();
  const honeydiff = "@vizzly-testing/honeydiff";
  return {
    journeys: { command: [JOURNEYS, "image-diff", ...pair, "--out", "diff.png"], differentExit: 1 },
    [`odiff ${peerVersion("odiff-bin")}`]: {
      command: [odiff, ...files, "--threshold", "0", "--enable-asm"],
      differentExit: 22,
    },
    [`blazediff ${BLAZEDIFF_VERSION}`]: {
      command: [pythonWithBlazediff(), join(HERE, "tools/run_blazediff.py"), ...files],
      differentExit: 10,
      startUp: [pythonWithBlazediff(), "-c", ""],
      env: { BLAZEDIFF_PNG_ENABLED: "1" },
    },
    [`honeydiff ${peerVersion(honeydiff)}`]: {
      command: [process.execPath, join(HERE, "tools/honeydiff.js"), peerFile(`${honeydiff}/index.js`), ...files],
      differentExit: 10,
      startUp: [process.execPath, "--input-type=module", "--eval", ""],
    },
  };
}

/**
 * @param {Tool} tool
 * @param {{ cwd: string, height: number, differs: boolean }} expected
 */
async function drawDiff({ command, differentExit, env, startUp = ["true"] }, { cwd, height, differs }) {
  const diff = join(cwd, "diff.png");
  rmSync(diff, { force: true });
  const cost = await timed(command, { cwd, env, exits: [differs ? differentExit : 0] });
  if (differs) assert.equal(readFileSync(diff).readUInt32BE(PNG_HEIGHT_OFFSET), height, "the diff has another height");
  // It includes what Node takes to start any process, so a program is let off that too.
  cost.seconds -= (await timed(startUp, { cwd, exits: [0] })).seconds;
  return cost;
}

/** @param {number} rounds */
export async function imagesSuite(rounds) {
  const cwd = workFolder("images");
  await withServers([staticFiles(postgresManual().folders[0], 0)], ([{ url }]) => takeScreenshots(cwd, url));
  const rows = [];
  const speedUps = [];
  for (const height of HEIGHTS) {
    for (const [change, style] of Object.entries(CHANGES)) {
      const work = `${WIDTH}x${height}, ${change}`;
      const contenders = Object.entries(tools([`baseline-${height}.png`, `${change}-${height}.png`])).map(
        ([name, tool]) => [name, () => drawDiff(tool, { cwd, height, differs: style !== "" })],
      );
      const costs = await interleaved(work, rounds * RUNS_IN_A_ROUND, Object.fromEntries(contenders));
      speedUps.push(speedUp(costs));
      rows.push([work, ...costs.map(duration), times(speedUp(costs))]);
    }
  }
  const mean = speedUps.reduce((product, ratio) => product * ratio) ** (1 / speedUps.length);
  const summary = `Speed-up over the fastest peer: geometric mean ${times(mean)}, least ${times(Math.min(...speedUps))}.`;
  const headings = ["Screenshots", ...Object.keys(tools([])), "Speed-up"];
  return `${table(headings, rows)}\n\n${summary}\nStarting an empty process is left out for all, and Python or Node for blazediff and honeydiff.`;
}
