"""An expense tracker in a package, with replies in the manner of a large model."""

from tests.builds.support import step

TASK = "A small expense tracker with a CSV store, reports and a command line"

PLAN = [
    {
        **step("models", "An expense.", "@dataclass(frozen=True)\nclass Expense:\n    day: date\n    category: str\n    cents: int"),
        "files": ["tracker/__init__.py", "tracker/models.py", "tests/test_models.py"],
    },
    step("store", "Keep expenses in a CSV file.", "def add(path: Path, expense: Expense) -> None\ndef load(path: Path) -> list[Expense]", ["models"], "tracker/store.py"),
    step("reports", "Sum the cents by category.", "def by_category(expenses: list[Expense]) -> dict[str, int]", ["models"], "tracker/reports.py"),
    step("cli", "The commands add and report.", "def main(argv: list[str]) -> int", ["store", "reports"], "tracker/cli.py"),
]  # fmt: skip


def reply(file, code):
    return f"Here is **`{file}`**:\n\n```python\n# {file}\n{code.strip()}\n```\n\nRun it with:\n\n```bash\npytest -q\n```\n"


CODE = {
    "tracker/models.py": '''
"""Data."""
from __future__ import annotations
from dataclasses import dataclass
from datetime import date

@dataclass(frozen=True)
class Expense:
    day: date
    category: str
    cents: int
''',
    "tracker/store.py": """
import csv
from datetime import date
from .models import Expense

def add(path, expense):
    with open(path, "a", newline="") as file:
        csv.writer(file).writerow([expense.day.isoformat(), expense.category, expense.cents])

def load(path):
    try:
        with open(path, newline="") as file:
            return [Expense(date.fromisoformat(day), kind, int(cents)) for day, kind, cents in csv.reader(file)]
    except FileNotFoundError:
        return []
""",
    "tracker/reports.py": """
from collections import Counter

def by_category(expenses):
    totals = Counter()
    for expense in expenses:
        totals[expense.category] += expense.cents
    return dict(totals)
""",
    "tracker/cli.py": """
import argparse
import sys
from datetime import date
from tracker import reports, store
from tracker.models import Expense

def add(args):
    store.add(args.file, Expense(date(2024, 1, 1), args.category, args.cents))

def report(args):
    for category, cents in reports.by_category(store.load(args.file)).items():
        print(f"{category}: {cents}")

def main(argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("--file", default="expenses.csv")
    commands = parser.add_subparsers(required=True)
    adding = commands.add_parser("add")
    adding.add_argument("category")
    adding.add_argument("cents", type=int)
    adding.set_defaults(run=add)
    commands.add_parser("report").set_defaults(run=report)
    args = parser.parse_args(argv)
    args.run(args)
    return 0

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
""",
}

TESTS = {
    "tracker/models.py": """
import dataclasses
from datetime import date
import pytest
from tracker.models import Expense

class TestExpense:
    def test_fields(self):
        assert Expense(date(2024, 1, 2), "food", 5).cents == 5

    def test_frozen(self):
        with pytest.raises(dataclasses.FrozenInstanceError):
            Expense(date(2024, 1, 2), "food", 5).cents = 6
""",
    "tracker/store.py": """
from datetime import date
import pytest
from tracker.models import Expense
from tracker.store import add, load

@pytest.fixture
def path(tmp_path):
    return tmp_path / "expenses.csv"

def test_missing_file(path):
    assert load(path) == []

@pytest.mark.parametrize("expense", [Expense(date(2024, 1, 2), "food", 5), Expense(date(2024, 1, 2), "a,b", 0)])
def test_round_trip(path, expense):
    add(path, expense)
    assert load(path) == [expense]
""",
    "tracker/reports.py": """
from datetime import date
from tracker.models import Expense
from tracker.reports import by_category

LUNCH = Expense(date(2024, 1, 2), "food", 5)
SAMPLE = [LUNCH, Expense(date(2024, 1, 3), "food", 7)]

def test_sums():
    assert by_category(SAMPLE) == {"food": 12}
""",
    "tracker/cli.py": """
from datetime import date
import pytest
from tracker import cli, store
from tracker.models import Expense

def test_add(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["add", "food", "5"]) == 0
    assert store.load("expenses.csv") == [Expense(date(2024, 1, 1), "food", 5)]

def test_report(monkeypatch, capsys):
    monkeypatch.setattr("tracker.store.load", lambda path: [Expense(date(2024, 1, 1), "rent", 9)])
    cli.main(["report"])
    assert capsys.readouterr().out == "rent: 9\\n"

def test_bad_command():
    with pytest.raises(SystemExit):
        cli.main(["nonsense"])
""",
    "whole": """
import pytest
from tracker.cli import main
from tracker.store import load

@pytest.fixture
def run(tmp_path, capsys):
    def _run(*args):
        assert main(["--file", str(tmp_path / "e.csv"), *args]) == 0
        return capsys.readouterr().out
    return _run

def test_add_then_report(run, tmp_path):
    run("add", "food", "5")
    run("add", "food", "7")
    assert run("report") == "food: 12\\n"
    assert len(load(tmp_path / "e.csv")) == 2
""",
}
CODE = {file: reply(file, code) for file, code in CODE.items()}
TESTS = {file: reply("tests/test_it.py", code) for file, code in TESTS.items()}
