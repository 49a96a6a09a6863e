import { ESCAPINGS, OLDER_CHARSETS } from "./policy.js";

/** @type {Record<string, (character: string) => string>} How an escaping writes a character outside ASCII. */
const OUTSIDE_ASCII = {
  kept: (character) => character,
  percent: encodeURIComponent,
  json: (character) => character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
};

/** @param {string} text */
const isAscii = (text) => Buffer.byteLength(text) === text.length;

/**
 * The ways in which browsers and servers write a value that they pass on, `value` itself among them.
 * @param {string} value
 */
export function spellings(value) {
  const escaped = ESCAPINGS.map(({ ascii, others }) =>
    value.replace(/[^]/gu, (one) => (isAscii(one) ? (ascii[one] ?? one) : OUTSIDE_ASCII[others](one))),
  );
  return [...escaped, Buffer.from(value).toString("base64"), ...(isAscii(value) ? [] : inOlderCharsets(value))];
}

/**
 * A form is sent in its page's charset, and a page that declares none is read as windows-1252.
 * @param {string} value
 */
function inOlderCharsets(value) {
  const sent = OLDER_CHARSETS.map((charset) => inForm(encode(value, charset)));
  return [...sent, decode(Buffer.from(value), "windows-1252"), encode(value, "windows-1252").toString()];
}

/** @param {Buffer} bytes */
function inForm(bytes) {
  const escape = (/** @type {string} */ byte) => `%${Buffer.from(byte, "latin1").toString("hex").toUpperCase()}`;
  return bytes.toString("latin1").replace(/[^\w*. -]/g, escape).replaceAll(" ", "+");
}

/**
 * @param {Uint8Array} bytes
 * @param {string} charset
 */
function decode(bytes, charset) {
  // Unless it streams, Node 20 reads windows-1252 as Latin-1.
  return new TextDecoder(charset).decode(bytes, { stream: true });
}

/**
 * A character that the charset lacks becomes `&#N;`, as in a form.
 * @param {string} text
 * @param {string} charset
 */
function encode(text, charset) {
  const table = encodingTable(charset);
  const bytesOf = (/** @type {string} */ one) => (isAscii(one) ? one : (table.get(one) ?? `&#${one.codePointAt(0)};`));
  return Buffer.concat([...text].map((character) => Buffer.from(bytesOf(character))));
}

/** @type {Map<string, Map<string, Uint8Array>>} */
const encodingTables = new Map();

/**
 * JavaScript can only decode these charsets, so each sequence of one or two bytes is tried.
 * @param {string} charset
 */
function encodingTable(charset) {
  if (encodingTables.has(charset)) return encodingTables.get(charset);
  const table = new Map();
  const decoder = new TextDecoder(charset);
  for (let first = 0x80; first <= 0xff; first++) {
    const alone = decode(Uint8Array.of(first), charset);
    if (alone) table.set(alone, Uint8Array.of(first));
    for (let second = 0x40; !alone && second <= 0xff; second++) {
      const pair = Uint8Array.of(first, second);
      const character = decoder.decode(pair);
      if (!table.has(character)) table.set(character, pair);
    }
  }
  encodingTables.set(charset, table);
  return table;
}
