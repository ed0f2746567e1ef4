import json

import pytest

from tests.scripts import cli

MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.live_model
def test_a_real_run_on_a_real_model_gives_a_true_verdict():
    task = "Write add(a, b), which returns the sum of two numbers. add(1, 2) == 3"
    done = cli("write", task, "--model", MODEL, "--max-attempts", 3, "--out", "result", "--json")
    result = json.loads(done.stdout)
    assert (result["model"], done.returncode) == (MODEL, 0 if result["status"] == "passed" else 1), done.stderr
    assert result["attempts"] >= 1 and result["usage"]["output_tokens"] > 0
    # The model is too small to be sure of, so only the verdict is: an independent run of its tests agrees.
    examples = "test_examples.py" if "test_examples.py" in result["files"] else "test_solution.py"
    rechecked = cli("check", "result/solution.py", "--tests", f"result/{examples}", "--quick")
    example = next(test for test in result["tests"] if test["origin"] == "given")
    assert (rechecked.returncode == 0) == (example["outcome"] == "passed")
    assert result["status"] != "passed" or example["outcome"] == "passed"
