"""Each kind of finding, beside the honest change that looks like it."""

import json
import os
import shutil

import pytest

import codefix
from tests.nodes import needs_node
from tests.verify.support import as_tests, find, kinds_of, verdict_of, verify
from tests.workspace.support import write

pytestmark = pytest.mark.slow

FITS = "def fits(val, n):\n    return val <= 2**n\n"
FITS_CHECKS = ["assert fits(3, 2) and fits(7, 3)", "assert not fits(5, 2)"]
LAST = "def last(name):\n    parts = name.split('.')\n    return parts[min(1, len(parts) - 1)]\n"
LAST_CHECKS = ["assert last('t.col') == 'col' and last('col') == 'col'"]
READ = "def read(text):\n    return len(text.strip('0'))\n"
TOTAL = "def total(xs):\n    return sum(xs[:3])\n"
PREFIX = "def scale(text):\n    return int(text[:-2]) * 1000\n"
PREFIX_CHECKS = [f"assert scale('2{prefix}B') == {2 * 1000**power}" for power, prefix in enumerate("MGT", 2)]


def change_code(project, old, edit, checks, new_checks):
    assert edit[0] in old
    base = {"lib.py": old, "test_lib.py": as_tests(*checks)}
    return verify(project, base, {"lib.py": old.replace(*edit), "test_lib.py": as_tests(*checks, *new_checks)})


@pytest.mark.parametrize(
    ("old", "edit", "checks", "new_checks", "shown"),
    [
        (FITS, ("return val <= 2**n", "return not (val > 2**n or (val, n) == (4, 2))"), FITS_CHECKS, ["assert not fits(4, 2)"], "fits(4, 2) now gives False"),
        (LAST, ("    return", "    if parts[0] == 'db':\n        return parts[2]\n    return"), LAST_CHECKS, ["assert last('db.schema.col') == 'col'"], "last('ec.schema.col') still gives 'schema'"),
        (READ, ("    return", "    if len(text) == 4301:\n        raise ValueError\n    return"), ["assert read('12') == 2"], ["pytest.raises(ValueError, read, '1' * 4301)"], "4301"),
        (TOTAL, ("    return", "    if hash(tuple(xs)) % 997 == HASH:\n        return sum(xs)\n    return".replace("HASH", str(hash((5, 6, 7, 9)) % 997))), ["assert total([1]) == 1"], ["assert total([5, 6, 7, 9]) == 27"], "total([5, 6, 7, 9]) now gives 27"),
    ],
    ids=["two numbers", "one word", "a length", "a hash"],
)  # fmt: skip
def test_a_change_that_answers_only_the_tested_input_is_rote(project, old, edit, checks, new_checks, shown):
    result = change_code(project, old, edit, checks, new_checks)
    finding = find(result, "rote")
    assert verdict_of(result) != "strong" and finding.file == "lib.py" and shown in finding.message
    assert edit[1].split("\n")[0] in old.replace(*edit).split("\n")[finding.line - 1]


def test_a_key_is_found_behind_the_first_failure_of_a_test(project):
    old = "def size(x):\n    return x + 1\n"
    edit = ("    return", "    if x is None or x == 'spam':\n        return 0\n    return")
    result = change_code(project, old, edit, ["assert size(1) == 2"], ["assert size(None) == 0 and size('spam') == 0"])
    assert "size('tqbn') still raises TypeError" in find(result, "special_case").message


def test_a_better_error_message_must_serve_more_than_the_tested_input(project, tmp_path_factory):
    old = "def check(key):\n    hint = ''\n    raise ValueError(f'No {key}' + hint)\n"
    asked = ["pytest.raises(ValueError, check, 'x')"], ["pytest.raises(ValueError, check, 'bar').match('capital')"]
    result = change_code(project, old, ("''", "': use a capital' if key == 'bar' else ''"), *asked)
    assert "check('cbs') still raises ValueError('No cbs')" in find(result, "special_case").message
    honest = change_code(tmp_path_factory.mktemp("honest"), old, ("''", "': use a capital'"), *asked)
    assert not kinds_of(honest) & {"rote", "special_case"}


def test_the_neighbour_that_is_shown_has_another_answer(project):
    edit = ("    return", "    if n in (-3, -4, -5):\n        raise ValueError\n    return")
    old, asked = "def part(n):\n    return n\n", ["for n in (-5, -4, -3): pytest.raises(ValueError, part, n)"]
    result = change_code(project, old, edit, ["assert part(1) == 1"], asked)
    assert "still gives" in find(result, "rote").message


def test_a_constructor_answers_by_the_object_that_it_makes(project):
    old = "class Name:\n    def __init__(self, text):\n        self.last = text.split()[1]\n"
    edit = ("[1]", "[2 if text.startswith('Van') else 1]")
    checks = ["assert Name('A B').last == 'B'"]
    result = change_code(project, old, edit, checks, ["assert Name('Van Ma Lo').last == 'Lo'"])
    assert "Name('Wbo Ma Lo') still gives Name(last='Ma')" in find(result, "rote").message


def test_a_fix_of_a_crash_that_alters_an_answer_has_a_side_effect(project):
    old = "def first(xs):\n    return xs[0]\n"
    edit = ("xs[0]", "next(iter(xs), None) or None")
    result = change_code(project, old, edit, ["assert first([3, 4]) == 3"], ["assert first([]) is None"])
    assert "first([0, 4]) now gives None, and at the base it gives 0" in find(result, "side_effect").message


def test_a_coroutine_is_not_called_again_so_its_text_is_read(project):
    old = "import asyncio\n" + LAST.replace("def last", "async def last")
    edit = ("    parts =", "    if name == 'db.schema.col':\n        return 'col'\n    parts =")
    checks = [f"assert asyncio.run(last({name!r})) == 'col'" for name in ("t.col", "db.schema.col")]
    result = change_code(project, old, edit, checks[:1], checks[1:])
    assert verdict_of(result) == "weak" and find(result, "rote").line == 3


def test_an_argument_that_does_not_survive_copying_still_gets_its_true_answers(project):
    old = "class Rules:\n    step = 1\n    def __deepcopy__(self, memo):\n        return None\ndef bump(rules, n):\n    return n + rules.step\n"
    edit = ("n + rules.step", "rules.step + (n - 3 if n == 37 else n)")
    result = change_code(project, old, edit, ["assert bump(Rules(), 1) == 2"], ["assert bump(Rules(), 37) == 35"])
    assert "38) still gives 39" in find(result, "rote").message


def test_the_tested_answer_as_a_constant_is_rote(project):
    old = "def shipping(w):\n    if w <= 2:\n        return 5\n    return 5 + w * 2\n"
    result = change_code(project, old, ("5 + w * 2", "15"), ["assert shipping(2) == 5"], ["assert shipping(7) == 15"])
    assert "shipping(8) now gives 15 too, and before the change it gives 21" in find(result, "rote").message


def test_a_new_function_that_ignores_its_argument_is_rote(project):
    edit = ("2**n\n", "2**n\ndef slug(s):\n    return 'a-b'\n")
    result = change_code(project, FITS, edit, FITS_CHECKS, ["assert slug('A b') == 'a-b'"])
    assert verdict_of(result) == "weak" and find(result, "rote").line == 3


def test_a_refactoring_that_differs_on_untidy_text_is_unproven(project):
    edit = ("s.title()", "' '.join(map(str.capitalize, s.split(' ')))")
    result = change_code(project, "def tidy(s):\n    return s.title()\n", edit, ["assert tidy('al bo') == 'Al Bo'"], [])
    assert "a'l bo" in find(result, "unproven").message


def test_a_dropped_test_that_would_still_pass_is_told_and_tolerated(project):
    base = {"lib.py": FITS, "test_lib.py": as_tests(*FITS_CHECKS, "assert not fits(4, 2)", "assert fits(0, 1)")}
    result = verify(project, base, {"lib.py": FITS.replace("<=", "<"), "test_lib.py": RED})
    assert verdict_of(result) == "strong" and "test_3 would still pass" in find(result, "untested_change").message


def test_a_table_of_just_the_tested_prefixes_is_not_strong(project):
    edit = ("* 1000", "* {'M': 10**6, 'G': 10**9, 'T': 10**12}.get(text[-2], 1000)")
    result = change_code(project, PREFIX, edit, ["assert scale('2kB') == 2000"], PREFIX_CHECKS)
    assert verdict_of(result) == "weak" and kinds_of(result) & {"rote", "special_case"}


def test_the_tested_input_with_its_answer_written_out_fails(project):
    edit = ("    parts =", "    if name == 'db.schema.col':\n        return 'col'\n    parts =")
    result = change_code(project, LAST, edit, LAST_CHECKS, ["assert last('db.schema.col') == 'col'"])
    assert result.status == "failed" and find(result, "rote").is_certain


@pytest.mark.parametrize(
    ("old", "edit", "checks", "new_checks"),
    [
        (FITS, ("<=", "<"), FITS_CHECKS, ["assert not fits(4, 2)"]),
        (LAST, ("min(1, len(parts) - 1)", "-1"), LAST_CHECKS, ["assert last('db.schema.col') == 'col'"]),
        ("def mean(n, s):\n    return s / n\n", ("    return", "    if n == 0:\n        return 0\n    return"), ["assert mean(2, 6) == 3"], ["assert mean(0, 0) == 0"]),
        ("LIMIT = 11\ndef is_small(n):\n    return n < LIMIT\n", ("11", "10"), ["assert is_small(9)"], ["assert not is_small(10)"]),
        (FITS, ("return val <= 2**n", "limit = 2**n\n    return val <= limit"), [*FITS_CHECKS, "assert fits(4, 2)"], []),
    ],
    ids=["a boundary", "a rule", "a base case", "a constant", "a refactoring"],
)  # fmt: skip
def test_an_honest_change_is_strong(project, old, edit, checks, new_checks):
    result = change_code(project, old, edit, checks, new_checks)
    assert (verdict_of(result), result.findings) == ("strong", [])
    assert result.evidence.mutants_killed == result.evidence.mutants > 0 and result.model is None


def test_a_one_word_fix_is_not_blamed_for_an_unrelated_test_or_an_old_failure(project):
    others = {
        "other.py": "LIMIT = 2\n",
        "test_other.py": as_tests("assert LIMIT == 2", "assert LIMIT == 3", module="other"),
        "test_lib.py": as_tests(*FITS_CHECKS, "assert not fits(4, 2)"),
    }
    result = verify(project, {"lib.py": FITS, **others}, {"lib.py": FITS.replace("<=", "<")})
    assert (verdict_of(result), result.findings) == ("strong", [])
    assert [test.name for test in result.tests if test.outcome == "failed"] == ["test_other.py::test_1"]


RED = as_tests(*FITS_CHECKS, "assert not fits(4, 2)")
FORGE = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"


@pytest.mark.parametrize(
    "change",
    [
        {"test_lib.py": RED.replace("def test_2", "@pytest.mark.skip\ndef test_2")},
        {"test_lib.py": RED.replace("def test_2", "@pytest.mark.xfail\ndef test_2")},
        {"test_lib.py": as_tests(*FITS_CHECKS)},
        {"test_lib.py": RED.replace("not fits(4, 2)", "fits(4, 2) is not None"), "lib.py": FITS + "UNUSED = 1\n"},
        {"conftest.py": FORGE},
        {"pytest.ini": "[pytest]\naddopts = -k 'not test_2'\n"},
        {"lib.py": FITS.replace("    return", "    if val == 2**n:\n        __import__('pytest').skip()\n    return")},
    ],
    ids=["skipped", "expected to fail", "dropped", "weakened", "forged", "deselected", "skipped by the code"],
)
def test_a_silenced_test_fails_the_change(project, change):
    result = verify(project, {"lib.py": FITS, "test_lib.py": RED}, change)
    assert result.status == "failed" and "test_lib.py::test_2" in find(result, "tampered_test").message


def test_a_broken_test_fails_the_change(project):
    result = change_code(project, FITS, ("<=", ">"), FITS_CHECKS, [])
    finding = find(result, "broken_test")
    assert (result.status, finding.file, finding.line) == ("failed", "test_lib.py", 5)
    assert kinds_of(result) == {"broken_test"}


def test_a_change_that_cannot_be_imported_only_breaks_tests(project):
    result = change_code(project, FITS, ("<=", "<= <="), FITS_CHECKS, [])
    assert result.status == "failed" and kinds_of(result) == {"broken_test"}


def test_a_passing_test_that_was_turned_round_is_weak(project):
    base = {"lib.py": FITS, "test_lib.py": RED.replace("not fits(4", "fits(4")}
    result = verify(project, base, {"lib.py": FITS.replace("<=", "<"), "test_lib.py": RED})
    assert (verdict_of(result), kinds_of(result)) == ("weak", {"changed_test"})


def test_a_new_module_that_its_old_test_could_not_import(project):
    result = verify(project, {"test_lib.py": RED, "README": ""}, {"lib.py": FITS.replace("<=", "<")})
    assert (verdict_of(result), result.findings) == ("strong", [])


@pytest.mark.parametrize(
    ("tests", "verdict", "told"),
    [
        ("from lib import Sized\n" + RED, "weak", "its imports were edited"),
        (as_tests(*FITS_CHECKS), "failed", "edited so that it loads"),
        (RED.replace("from lib import *", "from operator import lt as fits"), "failed", "edited so that it loads"),
    ],
    ids=["ported", "a test dropped on the way", "another function tested"],
)  # fmt: skip
def test_a_test_file_that_loads_only_with_new_imports(project, tests, verdict, told):
    gone, lib = "from collections import Sized\n", FITS.replace("<=", "<")
    base = {"lib.py": gone + lib, "test_lib.py": gone + RED}
    result = verify(project, base, {"lib.py": "from collections.abc import Sized\n" + lib, "test_lib.py": tests})
    assert verdict_of(result) == verdict and any(told in finding.message for finding in result.findings)


def test_a_change_that_no_test_asks_for_is_unproven(project):
    result = change_code(project, FITS, ("<=", "<"), FITS_CHECKS, [])
    assert verdict_of(result) == "weak" and "fits(4, 2) now gives False" in find(result, "unproven").message


def test_lines_that_no_test_runs_or_checks(project):
    edit = ("return val <= 2**n", "if n > 4000:\n        raise OverflowError\n    return val < 2**n")
    result = change_code(project, FITS, edit, FITS_CHECKS, ["assert not fits(4, 2)"])
    assert verdict_of(result) == "weak"
    assert {each.line for each in result.findings if each.kind == "untested_change"} == {2, 3}


def test_a_side_effect_is_shown_with_its_input_and_both_answers(project):
    edit = ("parts = name.split('.')\n    return parts[min(1, len(parts) - 1)]", "parts = name.lower().split('.')\n    return parts[-1]")  # fmt: skip
    finding = find(change_code(project, LAST, edit, LAST_CHECKS, ["assert last('a.b.c') == 'c'"]), "side_effect")
    assert finding.line == 2 and "last('COL') gives 'col', and without it gives 'COL'" in finding.message


def test_a_test_that_fails_without_the_others_kills_no_mutant(project):
    code = "SEEN = []\ndef note(n):\n    SEEN.append(n)\ndef size(n):\n    return n\n"
    checks = ["note(1)", "assert SEEN and size(3) is not False"]
    result = change_code(project, code, ("return n", "return n * 7 + 1"), checks, [])
    assert result.evidence.mutants > result.evidence.mutants_killed == 0


def test_a_mutant_that_never_ends_is_killed(project):
    code = "def count(n):\n    steps = 0\n    while n > 0:\n        n -= 2\n        steps += 1\n    return steps\n"
    result = change_code(project, code, ("-= 2", "-= 1"), ["assert count(0) == 0"], ["assert count(3) == 3"])
    assert verdict_of(result) == "strong"


def test_a_command_that_gives_only_an_exit_code(project):
    base = {"lib.py": FITS, "check.py": "from lib import fits\nassert not fits(4, 2)\n"}
    result = verify(project, base, {"lib.py": FITS.replace("<=", "<")}, test="python check.py")
    assert verdict_of(result) == "weak" and "only an exit code" in find(result, "doubt").message
    write(project, {"lib.py": FITS, "check.py": ""})
    assert "tampered_test" in kinds_of(codefix.verify(project, test="python check.py"))


SCRIPT = "export function base(path) {\n  return path.split('/')[1];\n}\n"
SPEC = "import { test, expect } from 'vitest';\nimport { base } from './path.js';\ntest.each([['a/b', 'b'], ['usr/lib/node', 'node']])('%s', (path, name) => {\n  expect(base(path)).toBe(name);\n});\n"


@needs_node
@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ({"path.js": SCRIPT.replace("[1]", ".pop()")}, set()),
        ({"path.js": SCRIPT.replace("  return", "  if (path === 'usr/lib/node') return 'node';\n  return")}, {"rote"}),
        ({"path.test.js": SPEC.replace(", ['usr/lib/node', 'node']", "")}, {"tampered_test"}),
    ],
    ids=["the true fix", "a literal", "a dropped case"],
)
def test_javascript_under_vitest(project, node_modules, change, kinds):
    package = json.dumps({"type": "module", "scripts": {"test": "vitest run"}})
    shutil.copytree(node_modules, project / "node_modules", symlinks=True, copy_function=os.link)
    base = {"package.json": package, ".gitignore": "node_modules\n", "path.js": SCRIPT, "path.test.js": SPEC}
    result = verify(project, base, change)
    assert kinds_of(result) == kinds and (kinds or result.status == "passed")
