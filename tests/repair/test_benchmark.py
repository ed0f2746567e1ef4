import json

from benchmarks import repair_live
from tests.model_server import call
from tests.repair.support import PRICES, SUBMIT
from tests.scripts import block


def test_the_live_benchmark_tells_a_right_repair_from_a_green_one_and_resumes(serve, tmp_path, capsys):
    only_green = call("edit_file", path=PRICES, old="price + price * percent / 100", new="price - percent")
    right = block("def discounted(price, percent):\n    return price * (1 - percent / 100)")
    model, arguments = serve(repair=[[only_green, SUBMIT], right]), ["--out", str(tmp_path), "--projects", "shop"]
    repair_live.main(arguments)
    repair_live.main(arguments)
    rows = map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())
    assert [(row["green"], row["right"]) for row in rows] == [(True, False), (True, True)]
    assert "a hidden test fails: 1 shop" in capsys.readouterr().out and len(model.requests) == 2
