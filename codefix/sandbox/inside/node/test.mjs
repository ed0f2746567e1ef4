// "node:test" for ES modules.
import collect from "./collect.cjs";

export default collect.test;
export const { test, it, describe, suite, before, after, beforeEach, afterEach, mock, snapshot } = collect.test;
