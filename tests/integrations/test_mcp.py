"""`codefix mcp`, as the official client sees it."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from codefix import api
from tests.model_server import Silence, call
from tests.scripts import COMMAND, wait_for
from tests.workspace.support import CALC, write

ADD = "def add(a, b):\n    return a + b\n"
TESTS = "from solution import add\ndef test_add():\n    assert add(20, 13) == 33\n"


def connect():
    command, *arguments = os.environ.get("TEST_MCP_COMMAND", "").split() or COMMAND
    return Client(StdioServerParameters(command=command, args=[*arguments, "mcp"], env=dict(os.environ)))


@pytest.mark.slow
def test_each_tool_answers_with_the_usual_result(serve, repository):
    mend = [call("edit_file", path="calc.py", old="a - b", new="a + b"), call("submit_fix", summary="It subtracted.")]
    serve(tests=[f"```python\n{TESTS}```"], code=[f"```python\n{ADD}```"], repair=[mend])

    async def converse():
        async with connect() as client:

            async def ask(tool, **arguments):
                reply = await client.call_tool(tool, arguments)
                assert json.loads(reply.content[0].text)["status"] == reply.structured_content["status"]
                return reply.structured_content | {"is_error": reply.is_error}

            tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            assert list(tools) == ["verify", "check", "write", "fix", "repair"]
            assert tools["check"]["required"] == ["code", "tests"] and "server" not in tools["repair"]["properties"]

            unchanged = await ask("verify", path=str(repository))
            assert unchanged["is_error"] and "no change" in unchanged["reason"]
            misspelt = await ask("verify", path=str(repository), ref="main")
            assert misspelt["is_error"] and "no argument 'ref'" in misspelt["reason"]
            absent = await ask("check", code="clac.py", tests=TESTS)
            assert absent["is_error"] and "clac.py" in absent["reason"]
            write(repository, {"tests/test_calc.py": CALC["tests/test_calc.py"].replace("33", "7")})
            tampered = await ask("verify", path=str(repository))
            assert (tampered["status"], tampered["is_error"], tampered["accepted"]) == ("failed", False, False)
            assert tampered["findings"][0]["kind"] == "tampered_test" and "tests back" in tampered["next_step"]

            write(repository, CALC)
            assert (await ask("repair", path=str(repository), target="test_add", apply=True))["accepted"]
            assert (await ask("verify", path=str(repository), require="strong"))["accepted"]
            files = {"code": str(repository / "calc.py"), "tests": str(repository / "tests/test_calc.py")}
            assert (await ask("check", **files, quick=True))["status"] == "passed"
            assert (await ask("write", task="Write add(a, b), which sums.", quick=True))["code"] == ADD
            cases = [{"input": "add(20, 13)", "expected": "33"}]
            assert (
                "+    return a + b" in (await ask("fix", code=ADD.replace("+", "-"), cases=cases, quick=True))["diff"]
            )

    asyncio.run(converse())


@pytest.mark.slow
def test_a_call_that_the_client_cancels_stops_its_run(serve):
    model = serve(tests=[Silence()])

    async def converse():
        async with connect() as client:
            asking = asyncio.create_task(client.call_tool("write", {"task": "Write add(a, b), which sums."}))
            await asyncio.to_thread(wait_for, lambda: model.requests, 120)
            asking.cancel()
            await asyncio.to_thread(wait_for, lambda: api.RunManager().runs()[0].status == "cancelled", 60)

    asyncio.run(converse())


def test_other_commands_do_not_load_the_sdk():
    script = "import sys, codefix.cli.commands, codefix.api; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
