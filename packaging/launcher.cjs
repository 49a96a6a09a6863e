#!/usr/bin/env node
// The command of the npm package. It runs the program from the package for this platform.
const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const platform = `${process.platform}-${process.arch}`;

/** @param {string} message @returns {never} */
function giveUp(message) {
  console.error(`error: ${message}`);
  process.exit(3);
}

/** @returns {string} */
function findProgram() {
  try {
    return require.resolve(`journeys-${platform}/journeys${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return giveUp(`the package for ${platform} is missing. Install again with optional dependencies, or build with cargo`);
  }
}

const child = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => giveUp(`cannot start journeys: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
// A terminal sends Ctrl-C to the program too, and a second one would cut its report short.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
for (const signal of /** @type {const} */ (["SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
