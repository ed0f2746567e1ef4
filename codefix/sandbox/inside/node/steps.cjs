// A step is one import, test or expression. It is announced, timed, and reported on its own.
"use strict";
const { clearTimeout, setImmediate, setTimeout } = require("node:timers");
const vm = require("node:vm");
const { describe } = require("./failures.cjs");
const { send } = require("./plan.cjs");

const leave = process.reallyExit.bind(process);
const now = performance.now.bind(performance);
const CALL = Symbol.for("codefix.call");
const caller = new vm.Script("globalThis[Symbol.for('codefix.call')]()");
let current;

class Step {
  outcome = "passed";
  failure = null;
  openSubtests = 0;
  /** Why time ran out, if it does. */
  lateness = "";

  constructor(key, seconds) {
    send("begin", { key, seconds });
    current = this;
    this.inheritsWork = isBusy();
    this.seconds = seconds;
    this.deadline = now() + seconds * 1000;
    this.timer = setTimeout(() => this.timeOut(), seconds * 1000).unref();
    this.interrupted = new Promise((resolve) => (this.interrupt = resolve));
  }

  /** Waits for the function, or for an error from elsewhere. Whatever it throws fails the step. */
  async attempt(work) {
    try {
      globalThis[CALL] = work;
      // No timer can end a busy loop, but this does.
      const result = caller.runInThisContext({ timeout: Math.max(1, Math.ceil(this.deadline - now())), displayErrors: false });
      return await Promise.race([result, this.interrupted]);
    } catch (error) {
      if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" && now() >= this.deadline - 5) this.timeOut();
      this.fail(error);
    }
  }

  /** The first failure stands. */
  fail(error) {
    if (this.outcome !== "failed") [this.outcome, this.failure] = ["failed", describe(error)];
  }

  skip(reason) {
    const message = typeof reason === "string" ? reason : "The test is marked as skipped or to do.";
    if (this.outcome === "passed") [this.outcome, this.failure] = ["skipped", { error: "Skipped", message }];
  }

  /** What is still running would disturb later steps, so they get a new process. */
  timeOut() {
    send("late", { failure: { error: "Timeout", message: `Not finished after ${this.seconds} s.${this.lateness}` } });
    leave(1);
  }

  /**
   * Lets work that nobody awaits come to its end, and so show its errors. It waits for all work, also that of earlier
   * steps: Node only counts what is open, and in a count one thing that ends hides another that begins.
   */
  async settle(milliseconds) {
    const end = now() + milliseconds;
    await turn();
    // The clock is read before the pause, so that timers which came due during a stall still run.
    for (let isOver = false; isBusy() && !isOver; await turn()) {
      isOver = now() >= end;
      await pause();
    }
  }

  /** Waits for as long as plain Node would stay alive, unless the step has failed. */
  async drain() {
    for (await turn(); isBusy() && this.outcome !== "failed"; await turn()) await pause();
  }

  finish(fields) {
    if (process.exitCode) this.fail(named("SystemExit", `The code set the exit status to ${process.exitCode}.`));
    process.exitCode = 0;
    clearTimeout(this.timer);
    send("end", { outcome: this.outcome, failure: this.failure, ...fields });
    return this.outcome;
  }
}

const turn = () => new Promise((resolve) => setImmediate(resolve));
const pause = () => new Promise((resolve) => setTimeout(resolve, 2));
const named = (name, message) => Object.assign(new Error(message), { name });
const activeResources = process.getActiveResourcesInfo.bind(process);
/** Whether a timer, request or handle keeps the process alive. Standard streams are pipes, and do not. */
const isBusy = () => activeResources().some((kind) => kind !== "PipeWrap" && kind !== "Immediate");

/** Fails the step that is running, even if the code catches the error. */
function abort(error) {
  current.fail(error);
  current.interrupt();
  return error;
}

/** An error that may be an earlier test's takes the fingerprint away, so this test cannot be set aside for it. */
function onStrayError(error) {
  abort(error);
  if (current.inheritsWork) current.failure = { ...current.failure, fingerprint: "" };
}

const LISTENERS = {
  uncaughtException: onStrayError,
  unhandledRejection: onStrayError,
  beforeExit() {
    abort(new Error("A promise or callback was never settled, and nothing is left that could settle it."));
    setImmediate(() => {});
  },
};

/** Also takes these events back from node:test, which would only print them. */
function listen() {
  for (const [event, listener] of Object.entries(LISTENERS)) process.removeAllListeners(event).on(event, listener);
}

process.exit = (status) => {
  throw abort(named("SystemExit", `The code called process.exit(${status ?? ""}).`));
};

module.exports = { Step, abort, leave, listen, named, turn };
