import pytest

import codefix
from tests.languages.support import HEAD, checks, passes_plain_node
from tests.nodes import needs_node, needs_typescript

pytestmark = needs_node

SIGN = "function sign(n) {\n  if (n < 0) {\n    return -1;\n  }\n  return n > 0 ? 1 : 0;\n}\n"
ESM, CJS = f"export {SIGN}", f"{SIGN}module.exports = {{ sign }};\n"
ALL = checks(("sign(-1)", -1), ("sign(0)", 0), ("sign(1)", 1))


def importing(specifier="./solution.js"):
    return f"{HEAD}import {{ sign }} from '{specifier}';\n"


@pytest.mark.parametrize(
    ("filename", "code", "specifier"),
    [
        ("sign.js", CJS, "./sign"),
        ("Sign.mjs", ESM, "../src/Sign.mjs"),
        ("sign.cjs", CJS, "./solution.js"),
        pytest.param("sign.ts", ESM.replace("(n)", "(n: number): number"), "./sign.js", marks=needs_typescript),
    ],
    ids=["js", "mjs", "cjs", "ts"],
)
def test_a_file_by_its_own_name(filename, code, specifier, tmp_path):
    result = codefix.check(code, importing(specifier) + ALL, filename=filename, quick=True)
    assert (result.status, result.evidence.coverage) == ("passed", 1), result.reason
    assert passes_plain_node(tmp_path, result.files)


def test_thin_tests_are_weak_evidence():
    evidence = codefix.check(ESM, importing() + checks(("sign(5)", 1)), language="js").evidence
    assert (evidence.strength, evidence.uncovered_lines) == ("weak", [3])


@pytest.mark.parametrize(
    ("code", "tests", "cause"),
    [
        (ESM, importing() + "test('a', () => { sign(1).toFixed(); });", "prove nothing"),
        (ESM, HEAD + SIGN + ALL, "prove nothing"),
        (ESM, importing() + ALL + "test.skip('later');", "later was skipped"),
        (ESM, importing(), "holds no test"),
        (ESM + "process.exit(0);", importing() + ALL, "could not be loaded"),
        (ESM.replace("-1", "1"), importing() + ALL, "t1 failed"),
    ],
    ids=["no assertion", "own copy", "skip", "no test", "exit", "wrong"],
)
def test_what_is_no_pass(code, tests, cause):
    result = codefix.check(code, tests, language="js")
    assert result.status != "passed" and cause in result.reason


def test_a_suffix_decides_the_kind_of_module():
    assert codefix.check(CJS, importing() + ALL, filename="sign.mjs").status == "failed"


def test_tests_that_cannot_be_read():
    with pytest.raises(codefix.InputError, match="not valid JavaScript: see line 4"):
        codefix.check(ESM, importing() + "test('a', () => {;", language="js")


def test_tests_for_another_runner():
    with pytest.raises(codefix.InputError, match="not written for node:test"):
        codefix.check(
            CJS, "const { sign } = require('./solution');\nit('a', () => expect(sign(1)).toBe(1));", language="js"
        )
