"""Lays out the page. Streamlit runs `main` again on every click; runs live outside it, in the workbench."""

from pathlib import Path

import streamlit as st

from codefix import api, jobs
from codefix.errors import CodeFixError, InputError
from codefix.web import panels, task_form
from codefix.web.actions import open_run_id
from codefix.web.history import show_history
from codefix.web.markup import hint, note, tag
from codefix.web.run_view import show_run

_STYLE = Path(__file__).with_name("style.css")
# Drawn here because Streamlit fetches an emoji or a named icon from another site.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#7c4dff"/>'
    '<path d="M9 17l5 5 9-12" fill="none" stroke="#fff" stroke-width="3.5" stroke-linecap="round"/></svg>'
)


@st.cache_resource(show_spinner=False)
def _workbench() -> api.Workbench:
    return api.Workbench()


def main() -> None:
    st.set_page_config(page_title="CodeFix", page_icon=_ICON, layout="wide")
    st.html(_STYLE)
    slogan = tag("p", "Describe it. Get tested code, and the evidence that it works.")
    st.html(tag("header.cf-brand", tag("span.cf-logo"), tag("h1", "Code", tag("em", "Fix")), slogan))
    try:
        _show(_workbench())
    except CodeFixError as error:
        st.html(note(str(error), "bad"))


def _show(bench: api.Workbench) -> None:
    run, problem = _find_open_run(bench)
    task_form.fill_once(bench, run)
    with st.sidebar:
        task_form.show_limits()
        show_history(bench)
    task_form.show_task_form(bench)
    task_form.show_examples()
    if run:
        show_run(bench, run)
    elif problem:
        st.html(note(problem, "bad"))
    else:
        story = "CodeFix writes tests first, then code. It runs both, diagnoses what fails and tries again."
        st.html(tag("div.cf-welcome", panels.pipeline(None, set()), hint(story)))


def _find_open_run(bench: api.Workbench) -> tuple[jobs.Run | None, str]:
    """The run in the address, or why there is none to show."""
    run_id = open_run_id()
    try:
        return (bench.run(run_id) if run_id else None), ""
    except InputError as error:
        return None, str(error)
