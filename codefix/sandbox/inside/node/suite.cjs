// Runs one file's tests through node:test, one after another.
"use strict";
const { collection, install, parts, real } = require("./collect.cjs");
const { checkBuiltIns } = require("./guards.cjs");
const { plan, urlOf } = require("./plan.cjs");
const { Step, blameCurrent, listen, turn } = require("./steps.cjs");

// Milliseconds. A file may declare tests after some work, such as reading a table, and may also keep a timer open.
const WAIT_FOR_MORE_TESTS = 250;
const WAIT_FOR_LEFTOVERS = 2000;
const ownListeners = new Set();
/** The file's listeners for `beforeExit`. They are kept for its end, since the harness waits for that event earlier. */
const beforeExit = new Set();

async function runFile(file) {
  install();
  const linesRun = plan.trace ? require("./coverage.cjs").trace(plan.trace) : () => [];
  process.argv[1] = require("node:path").resolve(file);
  const testsMock = /\bmock\b/.test(plan.files[file]);
  for (const listener of [...process.listeners("beforeExit"), ...process.listeners("exit")]) ownListeners.add(listener);
  const listing = new Step(["file", file], plan.timeout);
  await listing.attempt(async () => {
    await import(urlOf(file));
    while (collection.pending.length) await collection.pending.shift();
  });
  holdListeners();
  if (!listing.failure) await listing.idle(collection.tests.length ? WAIT_FOR_MORE_TESTS : WAIT_FOR_LEFTOVERS);
  collection.onLate = refuseLateTest;
  checkBuiltIns(listing, testsMock);
  const wanted = plan.only && new Set(plan.only.filter((pair) => pair[0] === file).map((pair) => pair[1]));
  const tests = withFullNames(collection.tests).filter((test) => !wanted || wanted.has(test.fullName));
  if (listing.finish({ names: tests.map((test) => test.fullName) }) !== "passed") return;

  for (const [index, test] of tests.entries()) {
    const step = new Step(["test", file, test.fullName], plan.timeout);
    const [earlier, later] = [tests[index - 1], tests[index + 1]];
    const entering = test.groups.filter((group) => !earlier?.groups.includes(group));
    const leaving = test.groups.filter((group) => !later?.groups.includes(group)).reverse();
    await runHooks(step, entering, "before");
    if (step.failure) for (const group of entering) group.failure = step.failure;
    holdListeners();
    await step.own(() => runTest(step, test));
    await runHooks(step, leaving, "after");
    if (!later) await endLikeNode(step);
    checkBuiltIns(step, testsMock);
    if (step.finish({ lines: later ? [] : linesRun() }) !== "passed" && plan.fail_fast) return;
  }
}

function holdListeners() {
  for (const listener of process.listeners("beforeExit")) if (!ownListeners.has(listener)) beforeExit.add(listener);
  listen();
}

const refuseLateTest = ({ name }) => blameCurrent(new Error(`The test "${name}" was declared too late to run.`));

/** Work that nobody awaits may yet fail its test, and some tests assert as Node ends. */
async function endLikeNode(step) {
  step.lateness = " A timer or connection is still open after the last test, so Node would not exit.";
  holdListeners();
  let isIdle = await awaitLeftovers(step);
  for (const listener of beforeExit) await step.attempt(() => listener.call(process, 0));
  if (isIdle && beforeExit.size) isIdle = await awaitLeftovers(step);
  for (const listener of process.listeners("exit")) {
    if (!ownListeners.has(listener)) await step.attempt(() => listener.call(process, 0));
  }
  if (!isIdle) step.forgetAnswer();
}

/** Whether all work has ended. Only a step that has failed stops waiting for that. */
async function awaitLeftovers(step) {
  if (step.outcome !== "failed" && (await step.idle())) return true;
  return !plan.fail_fast && step.idle(WAIT_FOR_LEFTOVERS);
}

function withFullNames(tests) {
  const taken = new Set();
  return tests.map((test) => {
    const name = [...test.groups.slice(1), test].map((each) => each.name).join(" > ").toWellFormed();
    let fullName = name;
    for (let count = 2; taken.has(fullName); count++) fullName = `${name} (${count})`;
    taken.add(fullName);
    return { ...test, fullName };
  });
}

async function runHooks(step, groups, kind, context = {}) {
  for (const hook of groups.flatMap((group) => group[kind])) await call(step, hook, context);
}

/** A body with a second parameter ends by calling it. */
function call(step, body, context) {
  if (body.length < 2) return step.attempt(() => body.call(context, context));
  return step.attempt(() => new Promise((resolve, reject) => {
    let calls = 0;
    const result = body.call(context, context, (error) => {
      if (calls++) Promise.reject(error ?? new Error("The test called its callback twice."));
      else if (error) reject(error);
      else resolve();
    });
    if (result instanceof Promise) throw new Error("The test takes a callback, and also returns a promise.");
  }));
}

function isSkipped(step, options, body) {
  const mark = options.map((each) => each.skip || each.todo || each.expectFailure).find(Boolean);
  if (mark || !body) step.skip(mark || "The test has no body.");
  return Boolean(mark || !body);
}

const kept = ({ timeout, plan }) => ({ timeout, plan });

async function runTest(step, { name, options, body, groups }) {
  const unprepared = groups.find((group) => group.failure);
  if (unprepared) return Object.assign(step, { outcome: "failed", failure: unprepared.failure });
  if (isSkipped(step, [options, ...groups.map((group) => group.options)], body)) return;
  const context = await new Promise((resolve) => {
    real.test(name, kept(options), async (context) => {
      listen();
      context.signal.addEventListener("abort", () => resolve(context));
      watch(step, context);
      collection.onLate = (late) => context.test(late.name, late.options, late.body);
      await runHooks(step, groups, "beforeEach", context);
      if (!step.failure) await call(step, body, context);
      await runHooks(step, groups.toReversed(), "afterEach", context);
    });
  });
  collection.onLate = refuseLateTest;
  await turn();
  if (step.openSubtests) step.fail(new Error("A subtest did not run to its end. Await each one."));
  // node:test's own verdict covers its plans, hooks and timeouts.
  if (!context.passed) step.fail(context.error ?? new Error("node:test did not report a pass."));
}

/** A subtest that fails, is skipped or never ends does the same to its test. */
function watch(step, context) {
  const subtest = context.test.bind(context);
  context.skip = context.todo = (reason) => step.skip(reason);
  context.test = async (...given) => {
    const { name, options, body } = parts(given);
    if (isSkipped(step, [options], body)) return;
    step.openSubtests++;
    await subtest(name, kept(options), async (inner) => {
      await call(step, body, watch(step, inner));
      step.openSubtests--;
    });
  };
  return context;
}

module.exports = { runFile };
