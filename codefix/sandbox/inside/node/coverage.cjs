// Which lines of one file run, by V8's own count. Node processes that the tests start count too.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { plan, fileAt } = require("./plan.cjs");

/** Starts to count. The result gives the lines that have run. */
function trace(file) {
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  const folder = (process.env.NODE_V8_COVERAGE = fs.mkdtempSync(path.join(require("node:os").tmpdir(), "lines-")));
  return () => {
    const scripts = fs.readdirSync(folder).flatMap((name) => JSON.parse(fs.readFileSync(path.join(folder, name))).result);
    session.post("Profiler.takePreciseCoverage", (_, reply) => scripts.push(...reply.result));
    const copies = scripts.filter((script) => fileAt(script.url) === file);
    return [...new Set(copies.flatMap((script) => linesRun(plan.files[file], script)))];
  };
}

/** A line has run if its first word has. */
function linesRun(source, script) {
  const ran = new Uint8Array(source.length);
  const width = (range) => range.endOffset - range.startOffset;
  const ranges = script.functions.flatMap((each) => each.ranges).sort((a, b) => width(b) - width(a));
  for (const range of ranges) ran.fill(range.count ? 1 : 0, range.startOffset, range.endOffset);
  let offset = 0;
  return source.split("\n").flatMap((line, index) => {
    const first = offset + Math.max(0, line.search(/[^\s}]/));
    offset += line.length + 1;
    // A function's range begins with its declaration, which has run even if it was never called.
    const declares = script.functions.some((each) => each.ranges[0].startOffset === first);
    return ran[first] || (declares && (first === 0 || ran[first - 1])) ? [index + 1] : [];
  });
}

module.exports = { trace };
