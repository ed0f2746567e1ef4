// Does one job for `NodeSandbox`: runs a test file, or imports a module and evaluates expressions in its scope.
"use strict";
const { plan, send, urlOf } = require("./plan.cjs");
const { Step, leave, listen, turn } = require("./steps.cjs");
const { canonical, listed } = require("./values.cjs");

async function importAndEvaluate() {
  const importing = new Step(["import"], plan.import_timeout);
  const exported = await importing.attempt(() => import(urlOf(plan.module)));
  await importing.attempt(turn);
  if (importing.finish() !== "passed" || !plan.expressions.length) return;
  // What is only exported, as by `exports.add = ...`, is not in the module's scope.
  for (const [name, value] of Object.entries({ ...exported.default, ...exported })) Reflect.set(globalThis, name, value);
  const evaluate = globalThis.codefixEvaluate ?? eval;
  for (const [index, expression] of plan.expressions) {
    const step = new Step(["expression", index], plan.timeout);
    const value = await step.attempt(() => evaluate(`(async () => (${expression}\n))()`));
    step.finish({ text: (await step.attempt(() => canonical(listed(value)))) ?? "" });
  }
}

listen();
(plan.test_files ? require("./suite.cjs").runFile(plan.test_files[0]) : importAndEvaluate()).then(
  () => {
    send("done");
    leave(0);
  },
  (error) => {
    console.error(error);
    leave(1);
  },
);
