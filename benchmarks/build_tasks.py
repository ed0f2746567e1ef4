"""Three tasks of two or three modules. Their checks were written with them, and never reach a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    name: str
    text: str
    #: Bodies of tests. They use the task's names, whichever module has them.
    hidden: tuple[str, ...]
    #: Proves that the checks can be passed.
    reference: str


TASKS = (
    Task(
        "grades",
        """A grade book in two modules.

scores.py: average(scores) returns the mean of a list of numbers, and 0.0 for an empty list. \
average([80, 90]) == 85.0. letter(score) returns "A" from 90, "B" from 80, "C" from 70, and "F" below that. \
letter(85) == "B".

report.py: report_card(students) takes a dict from a name to a list of scores, and returns a dict from each name to \
the letter of that student's average. report_card({"Ann": [90, 100]}) == {"Ann": "A"}.""",
        (
            "assert average([1, 2, 6]) == 3",
            "assert average([]) == 0",
            "assert [letter(s) for s in (90, 89.9, 80, 70, 69, 0)] == list('ABBCFF')",
            "assert report_card({'a': [70, 90], 'b': [60], 'c': [70]}) == {'a': 'B', 'b': 'F', 'c': 'C'}",
            "assert report_card({'a': []}) == {'a': 'F'}",
            "assert report_card({}) == {}",
        ),
        """
def average(scores): return sum(scores) / len(scores) if scores else 0.0
def letter(score): return "A" if score >= 90 else "B" if score >= 80 else "C" if score >= 70 else "F"
def report_card(students): return {name: letter(average(scores)) for name, scores in students.items()}
""",
    ),
    Task(
        "logs",
        """A log summariser in three modules.

lines.py: parse_line(line) splits a line at its first colon, and returns a tuple of the level in upper case and the \
message, both without surrounding spaces. parse_line("info: started") == ("INFO", "started").

tally.py: count_levels(lines) takes a list of such lines, and returns a dict from each level to its number of lines. \
It skips lines that have no colon. count_levels(["info: a", "INFO: b", "oops"]) == {"INFO": 2}.

summary.py: summarise(lines) returns one string with LEVEL=count for each level, in alphabetical order, joined by a \
comma and a space. summarise(["warn: a", "error: b"]) == "ERROR=1, WARN=1".""",
        (
            "assert parse_line(' warn :  disk low ') == ('WARN', 'disk low')",
            "assert parse_line('error: at 10:30') == ('ERROR', 'at 10:30')",
            "assert count_levels(['a: 1', 'b: 2', 'A: 3', '']) == {'A': 2, 'B': 1}",
            "assert count_levels([]) == {}",
            "assert summarise(['z: 1', 'b: 1', 'none', 'z: 2:3']) == 'B=1, Z=2'",
            "assert summarise([]) == ''",
        ),
        """
from collections import Counter
def parse_line(line): return line.partition(":")[0].strip().upper(), line.partition(":")[2].strip()
def count_levels(lines): return dict(Counter(parse_line(line)[0] for line in lines if ":" in line))
def summarise(lines): return ", ".join(f"{level}={n}" for level, n in sorted(count_levels(lines).items()))
""",
    ),
    Task(
        "expenses",
        """A small expense tracker in three modules.

store.py: read_expenses(text) reads CSV text with no header, in which each row has a category and a whole number of \
cents, and returns a list of (category, cents) tuples. It skips empty lines. \
read_expenses("food,250") == [("food", 250)].

totals.py: totals_by_category(expenses) takes such a list, and returns a dict from each category to its sum. \
totals_by_category([("food", 1), ("food", 2)]) == {"food": 3}.

report.py: make_report(text) takes the CSV text, and returns a list with one string for each category, the largest \
total first, with the amount in dollars and two decimals. \
make_report("bus,200\\nfood,1250") == ["food: $12.50", "bus: $2.00"].""",
        (
            "assert read_expenses('a,1\\n\\nb,20\\n') == [('a', 1), ('b', 20)]",
            "assert read_expenses('') == []",
            "assert totals_by_category([('a', 1), ('b', 5), ('a', 7)]) == {'a': 8, 'b': 5}",
            "assert totals_by_category([]) == {}",
            "assert make_report('a,900\\nb,505\\nb,500\\nc,7\\n') == ['b: $10.05', 'a: $9.00', 'c: $0.07']",
            "assert make_report('') == []",
        ),
        """
import csv
def read_expenses(text): return [(row[0], int(row[1])) for row in csv.reader(text.splitlines()) if row]
def totals_by_category(expenses): return {name: sum(c for n, c in expenses if n == name) for name, _ in expenses}
def make_report(text):
    totals = totals_by_category(read_expenses(text))
    return [f"{name}: ${totals[name] / 100:.2f}" for name in sorted(totals, key=totals.get, reverse=True)]
""",
    ),
)
