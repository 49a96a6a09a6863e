// Two releases each of two real sites.

import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { cached, setUp } from "./install.js";

/**
 * @typedef {object} Releases
 * @property {string} title The site with both versions.
 * @property {string[]} folders The baseline's and the target's.
 * @property {string[]} pages Those that both have, sorted.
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
  return unpacked("AdminLTE", versions, (version, folder) => {
    setUp(folder, "tar", "-xzf", setUp(folder, "npm", "pack", "--silent", `admin-lte@${version}`));
    return join(folder, "package");
  });
}

/**
 * @param {Releases} releases
 * @param {number} step
 * @returns {Releases}
 */
export function everyNthPage(releases, step) {
  return { ...releases, pages: releases.pages.filter((_, index) => (index + 1) % step === 0) };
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
  const root = cached(name.toLowerCase().replace(" ", "-"), (folder) => {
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
