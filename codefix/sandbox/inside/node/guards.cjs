// Notices code that replaces what the tests rely on.
"use strict";
const assert = require("node:assert");
const util = require("node:util");
const { abort, named } = require("./steps.cjs");

const tampering = (name) => named("Tampering", `The code replaced ${name}, which the tests rely on.`);

function lock(owner, label) {
  for (const name of Object.keys(owner)) {
    const value = owner[name];
    const set = () => {
      throw abort(tampering(`${label}.${name}`));
    };
    Object.defineProperty(owner, name, { get: () => value, set, enumerable: true, configurable: false });
  }
}

const OWNERS = { Object, JSON, Math, Number, Array, util, "Array.prototype": Array.prototype, "String.prototype": String.prototype };
const originals = Object.entries(OWNERS).flatMap(([label, owner]) =>
  Object.getOwnPropertyNames(owner)
    .map((name) => ({ label, owner, name, value: Object.getOwnPropertyDescriptor(owner, name).value }))
    .filter(({ name, value }) => typeof value === "function" && name !== "random"),
);

/** These cannot be locked, since a test may mock them. */
function checkBuiltIns(step, testsMock) {
  for (const { label, owner, name, value } of originals) {
    if (owner[name] !== value && !(testsMock && owner[name]?.mock)) step.fail(tampering(`${label}.${name}`));
  }
}

lock(assert.strict, "assert");
lock(assert, "assert");

module.exports = { checkBuiltIns, lock };
