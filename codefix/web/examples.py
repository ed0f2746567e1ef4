"""The tasks that the page offers one click away. Nothing else in the product knows them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    level: str
    name: str
    task: str


EXAMPLES = (
    Example(
        "Easy",
        "is_palindrome",
        "Write is_palindrome(s), which says whether a string is a palindrome. Ignore case, spaces and punctuation.\n"
        'Example: "Was it a rat I saw?" → True',
    ),
    Example(
        "Easy",
        "fizzbuzz",
        "Write fizzbuzz(n), which returns a list of strings, one for each number from 1 to n: "
        '"Fizz" for a multiple of 3, "Buzz" for a multiple of 5, "FizzBuzz" for a multiple of both, '
        "and otherwise the number itself.\n"
        'Example: 3 → ["1", "2", "Fizz"]',
    ),
    Example(
        "Medium",
        "group_anagrams",
        "Write group_anagrams(words), which puts words that are anagrams of each other into the same group "
        "and returns the list of groups.\n"
        'Example: ["tab", "cat", "bat"] → [["tab", "bat"], ["cat"]]',
    ),
    Example(
        "Medium",
        "longest_unique_substring",
        "Write longest_unique_substring(s), which returns the length of the longest substring of s "
        "without a repeated character.\n"
        'Example: "banana" → 3',
    ),
    Example(
        "Medium",
        "flatten",
        "Write flatten(lst), which takes a list that may hold other lists, nested however deep, "
        "and returns all the items in a single list.\n"
        "Example: [[1], [2, [3]]] → [1, 2, 3]",
    ),
    Example(
        "Medium",
        "LRUCache",
        "Write a class LRUCache(capacity) with the methods get(key) and put(key, value). When the cache is full, "
        "adding a new key evicts the key that was used least recently. Standard library only.",
    ),
    Example(
        "Hard",
        "is_valid_sudoku",
        "Write is_valid_sudoku(board). The board is a list of 9 rows, each a list of 9 strings: a digit, "
        'or "." for an empty cell. Return True if no row, column or 3x3 box repeats a digit, and False otherwise.',
    ),
    Example(
        "Hard",
        "word_ladder",
        "Write word_ladder(begin_word, end_word, word_list), which returns the smallest number of changes "
        "that turns begin_word into end_word. Each change replaces one letter and must give a word in word_list. "
        "Return 0 if it cannot be done.",
    ),
    Example(
        "Edge cases",
        "int_to_roman",
        "Write int_to_roman(num), which turns an integer into a Roman numeral, and roman_to_int(s), which turns it "
        "back. Each must undo the other for every number from 1 to 3999.",
    ),
    Example(
        "Edge cases",
        "evaluate",
        "Write evaluate(expression), which computes an arithmetic expression given as a string. It has to handle "
        "+, -, *, / and parentheses with the usual precedence. Do not use eval().\n"
        'Example: "2*(3+4)" → 14',
    ),
)
