// Times whole processes, and words the results.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

/**
 * @typedef {object} Cost
 * @property {number} seconds
 * @property {number} megabytes The peak resident memory of the process itself, without its browser.
 */

const MEMORY_POLL_MS = 10;
const KEPT_OUTPUT = 4000;

/**
 * Runs a command to its end, and fails unless it exits with one of `exits`.
 * @param {string[]} command
 * @param {{ cwd: string, exits: number[], env?: Record<string, string> }} options
 * @returns {Promise<Cost>}
 */
export async function timed([program, ...args], { cwd, exits, env }) {
  const options = { cwd, env: { ...process.env, ...env } };
  const start = performance.now();
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => (output = (output + chunk).slice(-KEPT_OUTPUT)));
  }
  let megabytes = 0;
  const poll = setInterval(() => (megabytes = Math.max(megabytes, peakMegabytes(child.pid))), MEMORY_POLL_MS);
  const [code, signal] = await once(child, "close").finally(() => clearInterval(poll));
  const seconds = (performance.now() - start) / 1000;
  if (!exits.includes(code)) throw new Error(`${program} ${args.join(" ")} ended with ${code ?? signal}:\n${output}`);
  return { seconds, megabytes };
}

/**
 * Zero once the process has ended, and outside Linux.
 * @param {number | undefined} pid
 */
function peakMegabytes(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/**
 * The cost of two commands, one after the other.
 * @param {Cost} first
 * @param {Cost} second
 * @returns {Cost}
 */
export function inSequence(first, second) {
  return { seconds: first.seconds + second.seconds, megabytes: Math.max(first.megabytes, second.megabytes) };
}

/**
 * Runs every contender once a round, each round starting with the next, and gives their medians in order.
 * @param {string} work
 * @param {number} rounds
 * @param {Record<string, () => Promise<Cost>>} contenders
 * @returns {Promise<Cost[]>}
 */
export async function interleaved(work, rounds, contenders) {
  const entries = Object.entries(contenders).map(([name, run]) => ({ name, run, costs: /** @type {Cost[]} */ ([]) }));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < entries.length; turn++) {
      const { name, run, costs } = entries[(round + turn) % entries.length];
      const cost = await run().catch((/** @type {Error} */ error) => {
        throw new Error(`${name} did not do the work (${work}): ${error.message}`);
      });
      costs.push(cost);
      console.error(`${work}: ${name} ${duration(cost)}`);
    }
  }
  return entries.map(({ costs }) => ({
    seconds: median(costs.map((cost) => cost.seconds)),
    megabytes: median(costs.map((cost) => cost.megabytes)),
  }));
}

/** @param {number[]} values */
function median(values) {
  const sorted = [...values].sort((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * How many times as fast the first is as the fastest of the others.
 * @param {Cost[]} costs
 */
export function speedUp([ours, ...others]) {
  return Math.min(...others.map((other) => other.seconds)) / ours.seconds;
}

/** @param {Cost} cost */
export function duration({ seconds }) {
  return seconds < 1 ? `${(seconds * 1000).toFixed(0)} ms` : `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
}

/** @param {Cost} cost */
export function memory({ megabytes }) {
  return megabytes > 0 ? `${megabytes.toFixed(0)} MB` : "not measured";
}

/** @param {number} ratio */
export function times(ratio) {
  return `${ratio.toFixed(ratio < 10 ? 2 : 1)}x`;
}

/**
 * @param {string[]} headings
 * @param {string[][]} rows
 */
export function table(headings, rows) {
  const alignments = headings.map((_, column) => (column === 0 ? "-" : "-:"));
  return [headings, alignments, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
