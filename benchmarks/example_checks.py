"""Hidden checks for the page's ten example tasks, in their order. They ask only what each task's text settles."""

CHECKS = (
    """
from solution import is_palindrome

def test_hidden():
    for text in ["", "a", "Was it a rat I saw?", "No 'x' in Nixon", "12321", "Step on no pets!", "?!", "Aa"]:
        assert is_palindrome(text)
    for text in ["ab", "hello", "123", "0P", "Almost, a tsomla!x", "abca"]:
        assert not is_palindrome(text)
""",
    """
from solution import fizzbuzz

def test_hidden():
    for n in [1, 2, 3, 5, 14, 15, 16, 100]:
        assert fizzbuzz(n) == ["Fizz" * (i % 3 == 0) + "Buzz" * (i % 5 == 0) or str(i) for i in range(1, n + 1)]
""",
    """
from solution import group_anagrams

def groups(words):
    result = group_anagrams(words)
    assert isinstance(result, list)
    return sorted(map(sorted, result))

def test_hidden():
    assert group_anagrams(["tab", "cat", "bat"]) == [["tab", "bat"], ["cat"]]
    assert groups([]) == []
    assert groups(["aab", "abb", "aba", "ab"]) == [["aab", "aba"], ["ab"], ["abb"]]
    assert groups(["stop", "pots", "tops", "x", ""]) == [[""], ["pots", "stop", "tops"], ["x"]]
""",
    """
from itertools import product
from solution import longest_unique_substring

def test_hidden():
    for text in ["banana", "dvdf", "a b c", *("".join(p) for n in range(6) for p in product("abc", repeat=n))]:
        parts = (text[i:j] for i in range(len(text) + 1) for j in range(i, len(text) + 1))
        assert longest_unique_substring(text) == max(len(part) for part in parts if len(set(part)) == len(part))
""",
    """
from solution import flatten

def test_hidden():
    assert flatten([]) == []
    assert flatten([[1], [2, [3]]]) == [1, 2, 3]
    assert flatten([[[[[[1]]]]], [], [[], [2]], 0, None]) == [1, 2, 0, None]
    assert flatten(["ab", ["cd", ["ab"]]]) == ["ab", "cd", "ab"]
""",
    """
import random
from solution import LRUCache

def lookup(cache, key):
    try:
        value = cache.get(key)
    except KeyError:
        return None
    return None if value == -1 else value

def test_hidden():
    choices = random.Random(0)
    for capacity in [1, 2, 3]:
        cache, held = LRUCache(capacity), {}
        for value in range(300):
            key = choices.randrange(5)
            if choices.random() < 0.5:
                cache.put(key, value)
                held.pop(key, None)
                held[key] = value
                if len(held) > capacity:
                    del held[next(iter(held))]
            else:
                assert lookup(cache, key) == held.get(key)
                if key in held:
                    held[key] = held.pop(key)
""",
    """
from itertools import combinations
from solution import is_valid_sudoku

def test_hidden():
    assert is_valid_sudoku([["."] * 9 for _ in range(9)])
    assert is_valid_sudoku([[str((r * 3 + r // 3 + c) % 9 + 1) for c in range(9)] for r in range(9)])
    for (r1, c1), (r2, c2) in combinations([(r, c) for r in range(9) for c in range(9)], 2):
        board = [["."] * 9 for _ in range(9)]
        board[r1][c1] = board[r2][c2] = "9"
        clash = r1 == r2 or c1 == c2 or (r1 // 3, c1 // 3) == (r2 // 3, c2 // 3)
        assert bool(is_valid_sudoku(board)) != clash
""",
    """
from solution import word_ladder

def test_hidden():
    assert word_ladder("cat", "cot", ["cot"]) == 1
    assert word_ladder("cold", "warm", ["cord", "card", "ward", "warm", "wold", "word"]) == 4
    assert word_ladder("aa", "cc", ["ab", "bb", "bc", "cc", "ac"]) == 2
    assert word_ladder("cat", "dog", ["cot", "cog"]) == 0
    assert word_ladder("cat", "dog", ["dog"]) == 0
""",
    """
from solution import int_to_roman, roman_to_int

def test_hidden():
    for number, numeral in {1: "I", 4: "IV", 9: "IX", 40: "XL", 94: "XCIV", 444: "CDXLIV", 3999: "MMMCMXCIX"}.items():
        assert int_to_roman(number) == numeral
    assert all(roman_to_int(int_to_roman(number)) == number for number in range(1, 4000))
""",
    """
import inspect, re
import solution

def test_hidden():
    assert not re.search(r"(?<![\\w.])(?<!def )(eval|exec)\\((?!\\))", inspect.getsource(solution))
    cases = {"2*(3+4)": 14, "2+3*4": 14, "10-4-3": 3, "100/10/5": 2, "7/2": 3.5, "((12))": 12, "2 * (1+(6-2)/4)": 4}
    for expression, value in cases.items():
        assert solution.evaluate(expression) == value
""",
)
