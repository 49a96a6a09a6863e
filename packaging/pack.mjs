// Writes the npm packages: node pack.mjs PROGRAM OUT URL, where URL is the place that OUT will be served from.
import { execFileSync, execSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

const [program, out, url] = process.argv.slice(2);
const version = execFileSync(program, ["--version"], { encoding: "utf8" }).trim().split(" ")[1];
const inProject = (/** @type {string} */ path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** @param {object} manifest @param {string} file */
function pack(manifest, file) {
  const folder = mkdtempSync(join(tmpdir(), "journeys-package-"));
  for (const path of [file, inProject("LICENSE-MIT"), inProject("LICENSE-APACHE")]) {
    copyFileSync(path, join(folder, basename(path)));
  }
  // Private, as these names on the registry are not ours.
  const common = { version, license: "MIT OR Apache-2.0", private: true };
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, ...common }, null, 2));
  execSync("npm pack --silent", { cwd: folder, env: { ...process.env, npm_config_pack_destination: resolve(out) } });
  rmSync(folder, { recursive: true });
}

pack({ name: `journeys-${process.platform}-${process.arch}`, os: [process.platform], cpu: [process.arch] }, program);

// Each is given by its address, so that no registry is asked for it.
const packages = PLATFORMS.map((platform) => [`journeys-${platform}`, `${url}/journeys-${platform}-${version}.tgz`]);
pack(
  { name: "journeys", bin: { journeys: "launcher.cjs" }, optionalDependencies: Object.fromEntries(packages) },
  inProject("packaging/launcher.cjs"),
);
