import pytest

import codefix
from tests.languages.support import HEAD, adder, block, checks, passes_plain_node
from tests.nodes import needs_node, needs_typescript
from tests.scripts import outcomes

pytestmark = needs_node

TASK = "Write a JavaScript function add(a, b), which adds two numbers."
GOOD = [("add(2, 3)", 5), ("add(-4, 1)", -3), ("add(7, 0)", 7)]
TESTS = block(HEAD + "import { add } from './add';\n" + checks(*GOOD))


def test_from_a_task_to_a_folder_that_node_runs(serve, tmp_path):
    (tmp_path / "package.json").write_text('{"type": "commonjs"}')
    server = serve(
        tests=[TESTS], code=[adder("a - b"), adder("a + b"), adder("b + a")], diagnosis=["Root cause: minus."]
    )
    result = codefix.write(f"{TASK}\nadd(1, 2); // => 3", out=tmp_path / "out")
    assert (result.status, result.attempts) == ("passed", 3), result.reason
    assert list(result.files) == ["solution.js", "examples.test.js", "solution.test.js"]
    assert [test.origin for test in result.tests] == ["given"] + ["generated"] * 3
    evidence = result.evidence
    assert (evidence.coverage, evidence.mutants_killed) == (1, evidence.mutants) and evidence.agreed_inputs > 10
    prompts = "".join(request.prompt for request in server.requests)
    assert "got -1, expected 3" in prompts and "python" not in prompts.lower() and "pytest" not in prompts
    assert passes_plain_node(tmp_path / "out")
    with pytest.raises(codefix.InputError, match="subfolder"):
        codefix.write(TASK, out=tmp_path)


def test_a_wrong_test_is_set_aside_and_the_folder_still_passes(serve, tmp_path):
    table = "for (const [a, sum] of [[1, 2], [5, 11]]) it(`twice ${a}`, () => assert.equal(add(a, a), sum));\n"
    both = "describe('add', () => {\n  it('both', () => {\n    assert.equal(add(1, 1), 2);\n    assert.equal(add(2, 2), 5);\n  });\n});\n"
    serve(tests=[block(checks(*GOOD) + table + both)], code=[adder("a + b"), adder("b + a")])
    result = codefix.write(TASK, quick=True)
    aside = [name for name, outcome in outcomes(result).items() if outcome == "set_aside"]
    assert (result.status, aside) == ("passed", ["twice 5", "add > both 2"])
    assert passes_plain_node(tmp_path, result.files)
    again = codefix.check(result.code, result.files["solution.test.js"], language="js", quick=True)
    assert outcomes(again) == outcomes(result)


def test_an_example_binds_a_function_that_no_sentence_asks_for(serve):
    def both(twice):
        return block(f"function add(a, b) {{\n  return a + b;\n}}\nconst twice = (a) => {twice};")

    server = serve(tests=[TESTS], code=[both("a * a"), both("a + a")], diagnosis=["Root cause: it squares."])
    result = codefix.write(f"{TASK} Doubling is wanted too, so that twice(3) === 6.", quick=True)
    assert (result.status, result.attempts) == ("passed", 2)
    assert "got 9, expected 6" in server.asked("generate_code")[1].prompt


def test_generated_tests_are_cleaned(serve):
    messy = """const assert = require('assert');
const { expect } = require('chai');
function add(a, b) { return a + b; }
module.exports = { add };
assert.strictEqual(add(0.1, 0.2), 0.3);
test('nothing', () => { add(1, 2).toFixed(); });
test('unknown', () => { assert.equal(helper(1), 2); });
test.skip('skipped', () => assert.equal(add(1, 1), 2));
test('real', () => assert.equal(add(2, 3), 5));
"""
    serve(tests=[block(messy, "js")], code=[adder("a - b"), block("module.exports = { add(a, b) { return a + b; } };")])
    result = codefix.write(TASK, quick=True)
    assert (result.status, result.attempts, list(outcomes(result))) == ("passed", 2, ["checks", "real"])


def test_tests_that_a_stub_passes_are_no_tests(serve):
    serve(tests=[block("test('a', () => assert.equal(typeof add, 'function'));")], code=[adder("a + b")])
    result = codefix.write(TASK)
    assert result.status == "failed" and "no usable test" in result.reason


def test_a_table_of_the_tests_inputs_does_not_pass(serve):
    table = "function add(a, b) {\n  if (a === 2 && b === 3) return 5;\n  if (a === -4) return -3;\n  if (a === 7 && b === 0) return 7;\n}"
    serve(tests=[TESTS], code=[block(table)])
    result = codefix.write(TASK, max_attempts=1)
    assert result.status == "failed" and "only looks up" in result.reason


def test_solutions_that_differ_and_unchecked_rules_are_weaknesses(serve):
    serve(tests=[TESTS], code=[adder("a + b"), adder("a > 2 && a < 7 ? 0 : a + b")])
    evidence = codefix.write(f"{TASK} Do not use recursion.", max_attempts=2).evidence
    assert evidence.strength == "weak" and evidence.disagreements and not evidence.constraints
    assert any("no recursion" in weakness for weakness in evidence.weaknesses)


def test_examples_are_read_only_when_certain(serve):
    task = "Write pick(item) in JavaScript.\npick({a: 0.5, 'b': [true]}) === {a: 0.5}\npick(null) throws TypeError\npick((1, 2)) → 1"
    serve(code=[block("export const pick = (item) => ({ a: item.a + 1e-12 });")])
    result = codefix.write(task, quick=True)
    assert outcomes(result) == {"example 1": "passed", "example 2": "passed"}


def test_given_tests_that_require_the_function_itself(serve):
    serve(code=[adder("a + b")])
    tests = (
        "const test = require('node:test'), assert = require('assert');\nconst add = require('./solution');\n"
        + checks(*GOOD)
    )
    assert codefix.write(TASK, tests=tests, quick=True).status == "passed"


def test_a_package_that_the_task_needs_is_an_error_of_the_machine(serve):
    serve(tests=[TESTS], code=[block("import _ from 'lodash';\nexport const add = _.add;")])
    with pytest.raises(codefix.SetupError, match=r"lodash.*Node's own modules"):
        codefix.write(f"{TASK} Use lodash.")


@needs_typescript
def test_a_typescript_class(serve, tmp_path):
    tests = "import { Stack, Item } from './solution';\ntest('pops', () => {\n  const stack = new Stack<Item>();\n  stack.push(1);\n  assert.equal(stack.pop(), 1);\n});"
    code = "type Item = number;\nclass Stack<T> {\n  private items: T[] = [];\n  push(item: T): void {\n    this.items.push(item);\n  }\n  pop(): T | undefined {\n    return this.items.pop();\n  }\n}"
    serve(tests=[block(tests, "ts")], code=[block(code, "typescript")])
    result = codefix.write("Write a TypeScript class Stack with push and pop.")
    assert (result.status, list(result.files)) == ("passed", ["solution.ts", "solution.test.ts"]), result.reason
    assert result.evidence.coverage == 1 and "not compared" in " ".join(result.evidence.weaknesses)
    assert passes_plain_node(tmp_path, result.files)
