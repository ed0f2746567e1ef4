// Turns what was thrown into the fields of a `Failure`.
"use strict";
const { plan, fileAt } = require("./plan.cjs");
const { canonical, clip, digest } = require("./values.cjs");

const MAX_MESSAGE = 3000;
const [OUTER_FRAMES, INNER_FRAMES] = [4, 6];
const CALL = /^\s+at (?:async )?(?:(.*?) \()?(.+?):(\d+):\d+\)?(?: \{)?$/;
const EQUALITY = /^(?:==|strictEqual|deepEqual|deepStrictEqual)$/;
Error.stackTraceLimit = 60;

function frame(file, line, name) {
  const source = clip((plan.files[file].split(/\r\n|\r|\n/)[line - 1] ?? "").trim(), 300);
  return { file, line, function: name, source, values: {} };
}

function framesOf(error) {
  const lines = String(error.stack ?? "").split("\n");
  const frames = [];
  for (const [, name, location, line] of lines.map((text) => CALL.exec(text)).filter(Boolean)) {
    const file = fileAt(location);
    const bare = name?.replace(/^(?:Object|TestContext|Module)\./, "");
    if (file) frames.unshift(frame(file, Number(line), bare ?? "<anonymous>"));
  }
  if (error.name === "SyntaxError") frames.push(...syntaxFrames(lines[0], frames.length));
  frames.splice(OUTER_FRAMES, Math.max(0, frames.length - OUTER_FRAMES - INNER_FRAMES));
  return frames;
}

function syntaxFrames(heading, calls) {
  const [, location, line] = /^(.+):(\d+)$/.exec(heading) ?? [];
  if (location && fileAt(location)) return [frame(fileAt(location), Number(line), "<module>")];
  // Node says where an ES module is malformed only when that ends the process.
  for (const [file, input] of calls ? [] : Object.entries(plan.files)) {
    if (!/\.m?js$/.test(file) || !/^\s*(?:import|export)\b/m.test(input)) continue;
    const checked = require("node:child_process").spawnSync(process.execPath, ["--input-type=module", "--check"], { input });
    const found = /^\[stdin\]:(\d+)/.exec(checked.stderr);
    if (found) return [frame(file, Number(found[1]), "<module>")];
  }
  return [];
}

const isComparison = (error) => error.code === "ERR_ASSERTION" && EQUALITY.test(error.operator);

function messageOf(error) {
  const text = String(error.message).replaceAll(`${process.cwd()}/`, "").replace(/\nRequire stack:[^]*/, "");
  if (!isComparison(error)) return text;
  // Node's own first line holds no values.
  const values = `got ${clip(canonical(error.actual), 400)}, expected ${clip(canonical(error.expected), 400)}`;
  return error.generatedMessage ? values : `${values}\n${text}`;
}

function fingerprintOf(error, frames) {
  const isTest = (each) => plan.all_test_files?.includes(each.file);
  const last = frames.at(-1);
  if (error.code !== "ERR_ASSERTION" || (last && !isTest(last))) return String(error.name);
  // Of `assert.ok(f(1) > 2)` only `false` is known, which two different answers would share.
  const hidesAnswer = typeof error.actual === "boolean" && /[<>=&|]|\)\./.test(last?.source.replace(/.*?\bassert\b/, ""));
  if (!last || hidesAnswer) return "";
  const answer = error.actual instanceof Error ? error.actual.name : canonical(error.actual);
  return `${frames.filter(isTest).map((each) => each.line)}:${digest(answer)}`;
}

function missingPackage(error) {
  if (!/^(?:ERR_)?MODULE_NOT_FOUND$/.test(error.code)) return null;
  return /^Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)['/]/.exec(error.message)?.[1] ?? null;
}

function describe(thrown) {
  try {
    const error = thrown?.code === "ERR_TEST_FAILURE" && thrown.cause instanceof Error ? thrown.cause : thrown;
    if (!(error instanceof Error)) return { error: "Thrown", message: clip(canonical(error), MAX_MESSAGE) };
    const frames = framesOf(error);
    return {
      error: clip(String(error.name), 100),
      message: clip(messageOf(error), MAX_MESSAGE),
      frames,
      fingerprint: fingerprintOf(error, frames),
      missing_module: missingPackage(error),
    };
  } catch {
    return { error: "Thrown", message: "The code threw a value that cannot be read." };
  }
}

module.exports = { describe };
