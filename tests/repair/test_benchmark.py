import json
import subprocess
import sys

from benchmarks import repair_live
from benchmarks.repair_projects import PROJECTS
from tests.model_server import call
from tests.repair.support import PRICES, SUBMIT
from tests.scripts import block


def test_each_project_fails_only_for_its_planted_bugs(tmp_path):
    def passes(project, broken, tests):
        folder = project.write(tmp_path / f"{project.name}-{broken}", broken)
        script = "\n".join(
            ["import sys; sys.path[:0] = ['.', 'src']", project.test_file(tests), *(f"test_{name}()" for name in tests)]
        )
        return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True).returncode == 0

    for project in PROJECTS:
        assert passes(project, False, project.tests | dict(enumerate(project.hidden))), project.name
        assert not passes(project, True, project.tests), project.name


def test_the_live_benchmark_tells_a_right_repair_from_a_green_one_and_resumes(serve, tmp_path, capsys):
    only_green = call("edit_file", path=PRICES, old="price + price * percent / 100", new="price - percent")
    right = block("def discounted(price, percent):\n    return price * (1 - percent / 100)")
    model, arguments = serve(repair=[[only_green, SUBMIT], right]), ["--out", str(tmp_path), "--projects", "shop"]
    repair_live.main(arguments)
    repair_live.main(arguments)
    rows = map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())
    assert [(row["green"], row["right"]) for row in rows] == [(True, False), (True, True)]
    assert "a hidden test fails: 1 shop" in capsys.readouterr().out and len(model.requests) == 2
