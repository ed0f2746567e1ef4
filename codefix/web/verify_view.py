"""Shows the judgement of a change: what to do next, the findings, and on request its test runs."""

import streamlit as st

from codefix import api, jobs
from codefix.web import panels, verdict
from codefix.web.markup import heading, tag
from codefix.web.repair_view import show_failing, trail_of
from codefix.web.view import RunView


def show_verify(manager: api.RunManager, run: jobs.Run, view: RunView) -> None:
    is_live = run.state == "running"
    with st.container(key=f"stage-{run.state}"):
        if is_live:
            doing = f"Running {view.trail.running}" if view.trail.running else "Comparing the change with its base"
            st.html(tag("div.cf-doing", heading("Now"), doing))
        elif result := run.result:
            st.html(verdict.banner(result, "verify"))
            st.html(verdict.evidence(result, has_model=False))
            show_failing(result, "Failing now")
        else:
            st.html(panels.INTERRUPTED)
    if view.trail.steps:
        with st.expander("Test runs", expanded=is_live):
            st.html(trail_of(view.trail, is_live=False))
