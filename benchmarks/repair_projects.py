"""Ten small projects with planted bugs. `files` are right, and each of `bugs` is (path, right text, wrong text).

`tests` go into the project. `hidden` never do: they show whether a repair that passed is right beyond them.
"""

from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent


@dataclass(frozen=True)
class Project:
    name: str
    kind: str
    files: dict[str, str]
    bugs: list[tuple[str, str, str]]
    imports: str
    tests: dict[str, str]
    hidden: list[str]

    def sources(self, broken: bool = True) -> dict[str, str]:
        files = {path: dedent(text).lstrip("\n") for path, text in self.files.items()}
        for path, right, wrong in self.bugs if broken else ():
            assert files[path].count(right) == 1, (self.name, right)
            files[path] = files[path].replace(right, wrong)
        return files

    def test_file(self, tests: dict[str, str]) -> str:
        bodies = {name: body.replace("\n", "\n    ") for name, body in tests.items()}
        return "\n\n".join([f"{self.imports}\n", *(f"def test_{name}():\n    {b}\n" for name, b in bodies.items())])

    def write(self, folder: Path, broken: bool = True) -> Path:
        root = "src" if any(path.startswith("src/") for path in self.files) else "."
        files = self.sources(broken) | {
            f"tests/test_{self.name}.py": self.test_file(self.tests),
            "pytest.ini": f"[pytest]\npythonpath = {root}\naddopts = --disable-plugin-autoload\n",
        }
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        return folder


PROJECTS = [
    Project(
        "shop",
        "wrong operator, in a helper of another file",
        {
            "shop/prices.py": '''
                def discounted(price, percent):
                    """The price after taking off a percentage."""
                    return price - price * percent / 100
            ''',
            "shop/cart.py": """
                from shop.prices import discounted


                def total(items, percent=0):
                    subtotal = sum(price * count for price, count in items)
                    return round(discounted(subtotal, percent), 2)
            """,
        },
        [("shop/prices.py", "price - price", "price + price")],
        "from shop.cart import total\nfrom shop import prices",
        {"plain": "assert total([(2, 3)]) == 6", "sale": "assert total([(50, 2)], 10) == 90"},
        ["assert prices.discounted(80, 25) == 60", "assert total([(3, 1), (7, 1)], 50) == 5"],
    ),
    Project(
        "paging",
        "off by one, in a src layout",
        {
            "src/paging/pages.py": '''
                def page(items, number, size):
                    """The items of one page. The first page has the number 1."""
                    start = (number - 1) * size
                    return items[start : start + size]
            ''',
            "src/paging/__init__.py": "from paging.pages import page\n",
        },
        [("src/paging/pages.py", "(number - 1) * size", "number * size")],
        "from paging import page",
        {"first": "assert page([1, 2, 3, 4, 5], 1, 2) == [1, 2]", "beyond": "assert page([1], 9, 2) == []"},
        ["assert page([1, 2, 3, 4, 5], 3, 2) == [5]", "assert page('abcdefg', 2, 3) == 'def'"],
    ),
    Project(
        "words",
        "a crash on the first use of a key, no docstring",
        {
            "words/count.py": """
                def tally(words):
                    counts = {}
                    for word in words:
                        counts[word] = counts.get(word, 0) + 1
                    return counts
            """,
            "words/report.py": """
                from words.count import tally


                def commonest(text):
                    counts = tally(text.lower().split())
                    return max(counts, key=counts.get, default=None)
            """,
        },
        [("words/count.py", "= counts.get(word, 0) + 1", "+= 1")],
        "from words.report import commonest\nfrom words import count",
        {"empty": "assert commonest('') is None", "repeated": "assert commonest('a b B') == 'b'"},
        ["assert count.tally('aab') == {'a': 2, 'b': 1}", "assert commonest('X y x') == 'x'"],
    ),
    Project(
        "bank",
        "a boundary, in a method",
        {
            "bank/account.py": '''
                class Account:
                    def __init__(self, balance=0):
                        self.balance = balance

                    def withdraw(self, amount):
                        """Takes money out. The balance may reach zero, but not go below it."""
                        if amount > self.balance:
                            raise ValueError("insufficient funds")
                        self.balance -= amount
            ''',
            "bank/transfer.py": """
                def transfer(source, target, amount):
                    source.withdraw(amount)
                    target.balance += amount
            """,
        },
        [("bank/account.py", "amount > self", "amount >= self")],
        "import pytest\n\nfrom bank.account import Account\nfrom bank.transfer import transfer",
        {
            "everything": "a, b = Account(5), Account()\ntransfer(a, b, 5)\nassert (a.balance, b.balance) == (0, 5)",
            "too_much": "with pytest.raises(ValueError):\n    Account(5).withdraw(9)",
        },
        [
            "a = Account(3)\na.withdraw(3)\nassert a.balance == 0",
            "with pytest.raises(ValueError):\n    transfer(Account(5), Account(), 5.5)",
        ],
    ),
    Project(
        "units",
        "a wrong constant, in another file",
        {
            "units/table.py": 'SECONDS = {"s": 1, "m": 60, "h": 3600}\n',
            "units/parse.py": '''
                from units.table import SECONDS


                def seconds(text):
                    """Reads a duration such as 5m."""
                    return int(text[:-1]) * SECONDS[text[-1]]
            ''',
        },
        [("units/table.py", "3600", "360")],
        "from units.parse import seconds\nfrom units import table",
        {"minutes": "assert seconds('5m') == 300", "hours": "assert seconds('2h') == 7200"},
        ["assert table.SECONDS['h'] == 3600", "assert seconds('10s') == 10"],
    ),
    Project(
        "tags",
        "state shared through a mutable default",
        {
            "tags/labels.py": '''
                def add_tag(tag, tags=None):
                    """A list of the given tags, if any, and the new one."""
                    tags = list(tags or [])
                    tags.append(tag)
                    return tags
            ''',
            "tags/posts.py": """
                from tags.labels import add_tag


                def new_post(title):
                    return {"title": title, "tags": add_tag("draft")}
            """,
        },
        [("tags/labels.py", "tags=None", "tags=[]"), ("tags/labels.py", "    tags = list(tags or [])\n", "")],
        "from tags.posts import new_post\nfrom tags import labels",
        {"second_post": "new_post('a')\nassert new_post('b')['tags'] == ['draft']"},
        ["labels.add_tag('x')\nassert labels.add_tag('y') == ['y']", "assert labels.add_tag('b', ['a']) == ['a', 'b']"],
    ),
    Project(
        "spans",
        "a missing case in an algorithm",
        {
            "spans/merge.py": '''
                def merge(spans):
                    """Joins overlapping (start, end) pairs."""
                    merged = []
                    for start, end in sorted(spans):
                        if merged and start <= merged[-1][1]:
                            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
                        else:
                            merged.append((start, end))
                    return merged
            ''',
            "spans/busy.py": """
                from spans.merge import merge


                def busy_hours(meetings):
                    return sum(end - start for start, end in merge(meetings))
            """,
        },
        [("spans/merge.py", "max(merged[-1][1], end)", "end")],
        "from spans.busy import busy_hours",
        {"overlap": "assert busy_hours([(1, 3), (2, 4)]) == 3", "nested": "assert busy_hours([(1, 9), (2, 3)]) == 8"},
        ["assert busy_hours([(7, 8), (0, 5), (1, 2), (3, 4)]) == 6", "assert busy_hours([]) == 0"],
    ),
    Project(
        "stats",
        "two bugs in two files",
        {
            "stats/centre.py": '''
                def mean(values):
                    """The arithmetic mean."""
                    return sum(values) / len(values)
            ''',
            "stats/spread.py": '''
                def span(values):
                    """The largest value minus the smallest."""
                    return max(values) - min(values)
            ''',
        },
        [("stats/centre.py", " / ", " // "), ("stats/spread.py", "min(values)", "values[0]")],
        "from stats.centre import mean\nfrom stats.spread import span",
        {"mean": "assert mean([1, 2]) == 1.5", "span": "assert span([4, 1, 9]) == 8"},
        ["assert mean([1, 1, 2, 3]) == 1.75", "assert span([9, 5, -1, 2]) == 10"],
    ),
    Project(
        "slugs",
        "a regular expression",
        {
            "slugs/text.py": '''
                import re


                def slug(title):
                    """Lower case, with one hyphen for each run of anything but letters and digits."""
                    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
            ''',
            "slugs/links.py": """
                from slugs.text import slug


                def link(title):
                    return f"/posts/{slug(title)}"
            """,
        },
        [("slugs/text.py", "9]+", "9]")],
        "from slugs.links import link",
        {"plain": "assert link('Top 10') == '/posts/top-10'", "comma": "assert link('Hi, you!') == '/posts/hi-you'"},
        ["assert link(' a -- b_c ') == '/posts/a-b-c'", "assert link('3...2') == '/posts/3-2'"],
    ),
    Project(
        "routes",
        "swapped arguments at a call, with a right helper",
        {
            "routes/limits.py": """
                def clamp(value, low, high):
                    return max(low, min(value, high))
            """,
            "routes/retry.py": """
                from routes.limits import clamp


                def delay(attempt, longest=30):
                    return clamp(2**attempt, 1, longest)
            """,
        },
        [("routes/retry.py", "1, longest)", "longest, 1)")],
        "from routes.retry import delay\nfrom routes import limits",
        {"grows": "assert delay(3) == 8", "stops_growing": "assert delay(9) == 30"},
        ["assert limits.clamp(5, 1, 3) == 3 and limits.clamp(0, 1, 3) == 1", "assert delay(4, longest=10) == 10"],
    ),
]
