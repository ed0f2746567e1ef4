"""The task box with its options and examples, and the model and limits at the side."""

import time
from functools import partial

import streamlit as st

from codefix import api, jobs
from codefix.errors import CodeFixError, InputError
from codefix.web.actions import guarded, open_run, show_refusal
from codefix.web.examples import EXAMPLES
from codefix.web.markup import heading, hint, tag

DOUBLE_CLICK_SECONDS = 2
_SLIDER_ATTEMPTS = 20
_SHORTEST_TIMEOUT = 0.1


def fill_once(bench: api.Workbench, run: jobs.Run | None) -> None:
    """Gives a new tab its first choices: after a refresh, those of the run in the address."""
    if "run_ids" in st.session_state:
        return
    job = run.job if run and isinstance(run.job, jobs.WriteJob) else jobs.WriteJob(task="", model=_default_model(bench))
    st.session_state.update(
        task=job.task,
        tests=job.tests,
        rules="\n".join(job.constraints),
        extras_filled=bool(job.tests or job.constraints),
        review=job.review,
        quick=job.quick,
        model=job.model,
        max_attempts=min(job.max_attempts, _SLIDER_ATTEMPTS),
        timeout=max(float(job.timeout), _SHORTEST_TIMEOUT),
        token_budget=job.token_budget,
        python=job.python or "",
        run_ids={job.task.strip(): run.id} if run else {},
    )


def _default_model(bench: api.Workbench) -> str:
    try:
        return bench.default_model()
    except CodeFixError:
        return ""  # another can be typed in, and otherwise Run says what is wrong with the default


# A field that is left by a click on Run reports after that click. As a fragment, it cannot cut the click's work short.
@st.fragment
def show_limits() -> None:
    st.html(heading("Model and limits"))
    st.text_input(
        "Model",
        key="model",
        placeholder="the default",
        help="`groq:NAME`, `openai:NAME`, `ollama:NAME` or `local:REPO_OR_PATH`",
    )
    st.slider("Attempts", 1, _SLIDER_ATTEMPTS, key="max_attempts", help="The most solutions that the model may write.")
    st.number_input(
        "Timeout (seconds)",
        _SHORTEST_TIMEOUT,
        jobs.MAX_TIMEOUT,
        step=5.0,
        format="%g",
        key="timeout",
        help="For one test, or one execution of the code.",
    )
    st.number_input("Token budget", 1, step=10_000, key="token_budget", help="For all calls to the model together.")
    st.text_input(
        "Python",
        key="python",
        placeholder="CodeFix's own",
        help="The path of an interpreter, to let the code use that environment's libraries.",
    )


def show_task_form(bench: api.Workbench) -> None:
    # A form sends the text together with the click, so typing and clicking at once loses nothing.
    with st.container(key="composer"), st.form("task_form", border=False):
        st.text_area(
            "Task",
            key="task",
            height=110,
            placeholder="Describe a Python function or class. An example such as add(1, 2) == 3 becomes a test.",
        )
        with st.expander("Your own tests, rules and sample files", expanded=st.session_state["extras_filled"]):
            _show_extras()
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.form_submit_button("Run", key="start", type="primary", on_click=guarded("task", partial(_start, bench)))
            st.toggle("Review the tests first", key="review", help="Edit the model's tests before any code is written.")
            st.toggle("Quick", key="quick", help="No second solution and no mutants: faster, on weaker evidence.")
        show_refusal("task")


def show_examples() -> None:
    with st.container(key="examples", horizontal=True, vertical_alignment="center", gap="xsmall"):
        level = None
        for example in EXAMPLES:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
                if example.level != level:
                    level = example.level
                    st.html(tag("span.cf-level", level), width="content")
                st.button(example.name, on_click=guarded("task", partial(_put_task, example.task)))


def _put_task(task: str) -> None:
    st.session_state["task"] = task


def _show_extras() -> None:
    tests, rules = st.columns([3, 2])
    tests.text_area(
        "Your tests",
        key="tests",
        height=140,
        placeholder="from solution import add\n\ndef test_adds():\n    assert add(1, 2) == 3",
        help="A pytest file that imports from `solution`. Your tests are never changed or set aside.",
    )
    rules.text_area(
        "Rules, one a line",
        key="rules",
        height=140,
        placeholder="no eval\nstandard library only",
        help="Checked on the code itself, whatever the tests say.",
    )
    st.file_uploader("Sample files", key="samples", accept_multiple_files=True)
    st.html(hint(f"The code can read these files. The model sees only the first {api.SAMPLE_LINES} lines of each."))


def _start(bench: api.Workbench) -> None:
    state = st.session_state
    attachments = {}
    for upload in state.get("samples") or []:
        if upload.name in attachments:
            raise InputError(f"Two sample files are named {upload.name}. Remove or rename one.")
        attachments[upload.name] = upload.getvalue()
    run_id = bench.start(
        state["task"],
        tests=state["tests"] if state["tests"].strip() else None,
        model=state["model"].strip() or None,
        max_attempts=state["max_attempts"],
        timeout=state["timeout"],
        token_budget=state["token_budget"],
        python=state["python"].strip() or None,
        attachments=attachments,
        constraints=[rule.strip() for rule in state["rules"].splitlines() if rule.strip()],
        quick=state["quick"],
        review=state["review"],
        run_id=_run_id_for(bench, state["task"].strip()),
    )
    open_run(run_id)


def _run_id_for(bench: api.Workbench, task: str) -> str:
    """A task keeps its id while its run goes on, so a second click leads to that run and starts no other."""
    run_ids: dict[str, str] = st.session_state["run_ids"]
    run_id = run_ids.setdefault(task, api.new_run_id())
    try:
        run = bench.run(run_id)
    except InputError:
        return run_id
    if run.state in ("finished", "interrupted") and time.time() - run.created > DOUBLE_CLICK_SECONDS:
        run_ids[task] = api.new_run_id()
    return run_ids[task]
