// Values as text.
"use strict";
const { inspect } = require("node:util");

const MAX_TEXT = 4000;
const MAX_YIELDED = 1000;
const WHOLE = { depth: 30, sorted: true, breakLength: Infinity, compact: true, maxArrayLength: null, maxStringLength: null };

const digest = (text) => require("node:crypto").createHash("sha256").update(text).digest("hex").slice(0, 16);
const clip = (text, limit) => (text.length <= limit ? text : `${text.slice(0, limit / 2)} ... ${text.slice(-limit / 2)}`);

/** The same for equal values in every process. A long one ends in a digest of the whole. */
function canonical(value) {
  const text = inspect(value, WHOLE);
  return text.length <= MAX_TEXT ? text : `${text.slice(0, MAX_TEXT)}... #${digest(text)}`;
}

/** An iterator's first items, and any other value as it is. */
function listed(value) {
  if (typeof value?.next !== "function" || !value[Symbol.iterator]) return value;
  const items = [];
  for (const item of value) if (items.push(item) > MAX_YIELDED) break;
  return items;
}

module.exports = { canonical, clip, digest, listed };
