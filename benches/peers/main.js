// Prints Markdown on stdout and progress on stderr.

import { existsSync } from "node:fs";
import os from "node:os";
import { parseArgs } from "node:util";

import { installPeers } from "./install.js";
import { httpSuite } from "./suites/http.js";
import { imagesSuite } from "./suites/images.js";
import { SITE_ROWS, rejudgeSuite, scaleSuite, sitesSuite } from "./suites/sites.js";
import { JOURNEYS } from "./tools/journeys.js";

/** @type {Map<string, (rounds: number) => Promise<string>>} */
const SUITES = new Map([
  ["sites", sitesSuite],
  ["images", imagesSuite],
  ["http", httpSuite],
  ["rejudge", rejudgeSuite],
  ["scale", scaleSuite],
]);

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rounds: { type: "string", default: "3" } },
  });
  const rounds = Number(values.rounds);
  const names = [...SUITES.keys(), ...Object.keys(SITE_ROWS)];
  if (!Number.isInteger(rounds) || rounds < 1 || positionals.some((name) => !names.includes(name))) {
    throw new Error(`usage: benches/peers/run [${names.join("|")}]... [--rounds N]`);
  }
  if (!existsSync(JOURNEYS)) {
    throw new Error(`${JOURNEYS} does not exist: run "cargo build --release", or set JOURNEYS_BIN`);
  }
  installPeers();
  const memory = Math.round(os.totalmem() / 2 ** 30);
  const hardware = `${os.cpus()[0]?.model}, ${os.availableParallelism()} cores, ${memory} GB, ${os.type()}`;
  console.log(`Medians of interleaved runs (rounds: ${rounds}) on ${hardware}, Node ${process.versions.node}.`);
  const siteRows = positionals.filter((name) => name in SITE_ROWS);
  if (siteRows.length > 0) console.log(`\n### ${siteRows.join(", ")}\n\n${await sitesSuite(rounds, siteRows)}`);
  for (const [name, suite] of SUITES) {
    if (positionals.length === 0 || positionals.includes(name)) console.log(`\n### ${name}\n\n${await suite(rounds)}`);
  }
}

main().catch((/** @type {Error} */ error) => {
  console.error(error.message);
  process.exit(1);
});
