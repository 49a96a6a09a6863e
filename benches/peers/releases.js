// Two releases each of two real sites.

import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

import { cached, setUp } from "./install.js";

/**
 * @typedef {object} Releases
 * @property {string} title The site with both versions.
 * @property {string[]} folders The baseline's and the target's.
 * @property {string[]} pages Those that both have, sorted.
 * @property {string[]} [edited] The only pages that differ, if that is known.
 */

const SIDES = ["baseline", "target"];
const MANUAL_PACKAGE = "postgresql-doc-15";

/** Long static pages: the oldest and the newest patch release that apt offers. */
export function postgresManual() {
  return unpacked("PostgreSQL manual", manualVersions, (version, folder) => {
    setUp(folder, "apt-get", "download", "-qq", `${MANUAL_PACKAGE}=${version}`);
    setUp(folder, "dpkg", "--extract", ...readdirSync(folder), "files");
    return join(folder, "files/usr/share/doc", MANUAL_PACKAGE, "html");
  });
}

/** A dashboard with charts, animation and many scripts. */
export function adminLte() {
  const versions = () => ["3.1.0", "3.2.0"];
  return unpacked("AdminLTE with plugins", versions, (version, folder) => {
    setUp(folder, "tar", "-xzf", setUp(folder, "npm", "pack", "--silent", `admin-lte@${version}`));
    const site = join(folder, "package");
    addPlugins(site);
    return site;
  });
}

/**
 * The npm package lacks `plugins/`, which holds jQuery and the charts. AdminLTE's build fills that folder from its
 * dependencies, by a table that the package does include.
 * @param {string} site
 */
function addPlugins(site) {
  const flags = ["--omit=dev", "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", "--loglevel=error"];
  setUp(site, "npm", "install", ...flags);
  /** @type {{from: string, to: string}[]} */
  const plugins = createRequire(import.meta.url)(join(site, "build/npm/Plugins.js"));
  // The demos that some plugins bring are no pages of this site.
  const filter = (/** @type {string} */ file) => !file.endsWith(".html");
  for (const plugin of plugins) {
    cpSync(join(site, plugin.from), join(site, plugin.to), { recursive: true, filter });
  }
  rmSync(join(site, "node_modules"), { recursive: true });
}

/**
 * @param {Releases} releases
 * @param {number} step
 * @returns {Releases}
 */
export function everyNthPage(releases, step) {
  return { ...releases, pages: releases.pages.filter((_, index) => (index + 1) % step === 0) };
}

/**
 * The pages whose words differ, going by their markup alone.
 * @param {Releases} releases
 */
export function rewordedPages({ folders, pages }) {
  const words = (/** @type {string} */ file) =>
    readFileSync(file, "utf8").replace(/<!--.*?-->|<(script|style)\b.*?<\/\1>|<[^>]*>|\s/gs, "");
  return pages.filter((page) => words(join(folders[0], page)) !== words(join(folders[1], page)));
}

function manualVersions() {
  const offered = () => {
    const rows = setUp(".", "apt-cache", "madison", MANUAL_PACKAGE).split("\n");
    const versions = new Set(rows.flatMap((row) => row.split("|")[1]?.trim() ?? []));
    return [...versions].sort(new Intl.Collator("en", { numeric: true }).compare);
  };
  if (offered().length < 2) setUp(".", "apt-get", "update", "-qq");
  const versions = offered();
  if (versions.length < 2) throw new Error(`apt does not offer two versions of ${MANUAL_PACKAGE}, as Debian 12 does`);
  return [versions[0], versions[versions.length - 1]];
}

/**
 * @param {string} name
 * @param {() => string[]} chooseVersions
 * @param {(version: string, folder: string) => string} download Gives the site's folder.
 * @returns {Releases}
 */
function unpacked(name, chooseVersions, download) {
  const root = cached(name.toLowerCase().replaceAll(" ", "-"), (folder) => {
    const versions = chooseVersions();
    const scratch = join(folder, "download");
    for (const [index, side] of SIDES.entries()) {
      mkdirSync(scratch);
      renameSync(download(versions[index], scratch), join(folder, side));
      rmSync(scratch, { recursive: true });
    }
    writeFileSync(join(folder, "versions"), versions.join(" to "));
  });
  const folders = SIDES.map((side) => join(root, side));
  const files = readdirSync(folders[0], { recursive: true, encoding: "utf8" });
  const pages = files.filter((file) => file.endsWith(".html") && existsSync(join(folders[1], file))).sort();
  return { title: `${name} ${readFileSync(join(root, "versions"), "utf8")}`, folders, pages };
}
