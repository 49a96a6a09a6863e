// honeydiff has no command of its own: node honeydiff.js PACKAGE BASELINE TARGET DIFF. Exits 10 on a difference.

import { pathToFileURL } from "node:url";

const [entry, baseline, target, diffPath] = process.argv.slice(2);
const { compareSync } = await import(pathToFileURL(entry).href);
const exact = { threshold: 0, antialiasing: false, minimumRegionPixels: 1 };
process.exitCode = compareSync(baseline, target, exact, { diffPath }).different ? 10 : 0;
