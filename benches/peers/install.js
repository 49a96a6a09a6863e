// The peers and the folders they work in, all kept outside the repository.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ width: number, height: number }} Viewport */

export const HERE = fileURLToPath(new URL(".", import.meta.url));
export const BLAZEDIFF_VERSION = "6.0.2";

const CACHE = resolve(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "journeys-bench");
const LOCK_DIGEST = createHash("sha256")
  .update(readFileSync(join(HERE, "package-lock.json")))
  .digest("hex");
const PEERS_NAME = `peers-${LOCK_DIGEST.slice(0, 12)}`;

/** Loads one of the installed packages. */
export const requirePeer = createRequire(join(CACHE, PEERS_NAME, "package.json"));

/**
 * A folder of the cache, filled unless an earlier run finished doing so.
 * @param {string} name
 * @param {(folder: string) => void} fill
 */
export function cached(name, fill) {
  const folder = join(CACHE, name);
  const marker = join(folder, ".complete");
  if (!existsSync(marker)) {
    console.error(`installing ${folder}`);
    fill(emptyFolder(folder));
    writeFileSync(marker, "");
  }
  return folder;
}

/**
 * Runs a set-up command and gives what it printed.
 * @param {string} cwd
 * @param {string} program
 * @param {string[]} args
 */
export function setUp(cwd, program, ...args) {
  return execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

/** Install scripts are off in .npmrc, so no package downloads a browser of its own. */
export function installPeers() {
  cached(PEERS_NAME, (folder) => {
    for (const file of ["package.json", "package-lock.json", ".npmrc"]) {
      copyFileSync(join(HERE, file), join(folder, file));
    }
    // This follows the lockfile too; `npm ci` refuses one that lacks the odiff builds of other systems.
    setUp(folder, "npm", "install", "--no-audit", "--no-fund", "--loglevel=error");
  });
}

/** A Python with blazediff's wheel: the native core ready built, where its crate would need CMake. */
export function pythonWithBlazediff() {
  const root = cached(`blazediff-${BLAZEDIFF_VERSION}`, (folder) => {
    setUp(folder, "python3", "-m", "venv", ".");
    setUp(folder, "bin/pip", "install", "--quiet", "--only-binary=:all:", `blazediff==${BLAZEDIFF_VERSION}`);
  });
  return join(root, "bin/python");
}

/** @param {string} path Relative to the installed packages. */
export function peerFile(path) {
  return join(CACHE, PEERS_NAME, "node_modules", path);
}

/**
 * @param {string} name
 * @returns {string}
 */
export function peerVersion(name) {
  return readJson(peerFile(`${name}/package.json`)).version;
}

/**
 * An empty folder from which the peers' packages can be found.
 * @param {string} name
 */
export function workFolder(name) {
  return emptyFolder(join(CACHE, PEERS_NAME, "work", name));
}

/** The one browser that every tool uses. */
export function chromePath() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium-headless-shell"));
  const chrome = process.env.CDP_CHROME || onPath.find((path) => existsSync(path));
  if (!chrome) throw new Error("there is no browser: install chromium-headless-shell, or set CDP_CHROME");
  return resolve(chrome);
}

/** Playwright's launch options. Other hosts fail at once, as they do for journeys under `--allow`. */
export function launchOptions() {
  return { executablePath: chromePath(), args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] };
}

/** @param {string} path */
export function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}

/** @param {string} folder */
function emptyFolder(folder) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}
