import subprocess

HEAD = "import test from 'node:test';\nimport assert from 'node:assert';\n"


def block(code, label="javascript"):
    return f"```{label}\n{code.strip()}\n```"


def adder(expression):
    return block(f"function add(a, b) {{\n  return {expression};\n}}")


def checks(*pairs):
    tests = (
        f"test('t{at}', () => {{\n  assert.strictEqual({call}, {value});\n}});\n"
        for at, (call, value) in enumerate(pairs, 1)
    )
    return "".join(tests)


def passes_plain_node(folder, files=None):
    """For folders whose code a test scripted itself."""
    folder.mkdir(exist_ok=True)
    for name, text in (files or {}).items():
        (folder / name).write_text(text)
    ran = subprocess.run(
        ["node", "--test", "--test-reporter=tap"], cwd=folder, capture_output=True, text=True, timeout=120
    )
    assert "# pass 0\n" not in ran.stdout
    return ran.returncode == 0
