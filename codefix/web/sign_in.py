"""Who is at a team's page: someone whom Streamlit's OIDC login vouches for, or who has given their token."""

from typing import TYPE_CHECKING

import streamlit as st
from streamlit.errors import StreamlitAuthError, StreamlitSecretNotFoundError

from codefix.errors import InputError, SetupError
from codefix.web.actions import guarded, show_refusal
from codefix.web.markup import heading, hint, note, tag

if TYPE_CHECKING:
    from codefix.team.deployment import Team


def is_shared() -> bool:
    return "person" in st.session_state


def signed_in(team: "Team") -> str | None:
    """Asked anew on every click, so a person who was removed is out at once. Without one, the sign-in is drawn."""
    person = _identify(team)
    if st.session_state.get("person", person) != person:
        st.session_state.clear()  # it holds the forms and the open run of the last person
    if person is None:
        _show_sign_in(team)
    else:
        st.session_state.update(person=person, is_same_person=lambda: _identify(team) == person)
    return person


def _identify(team: "Team") -> str | None:
    token, email = st.session_state.get("token"), _verified_email()
    return team.people.with_token(token) if token else team.people.with_email(email) if email else None


def show_person(team: "Team", name: str) -> None:
    person = team.people.person(name)
    st.html(heading("Signed in"))
    st.html(tag("div.cf-person", name, hint(f"{person.tokens_today:,} of {person.daily_tokens:,} tokens today")))
    st.button("Sign out", on_click=_sign_out)


def _verified_email() -> str | None:
    """Some providers let anyone put any address in their profile."""
    email = st.user.get("email")
    is_verified = st.user.get("is_logged_in") and st.user.get("email_verified") in (True, "true")
    return email if is_verified and isinstance(email, str) else None


def _show_sign_in(team: "Team") -> None:
    team.require_sign_in()
    with st.container(key="sign-in", width=460):
        st.html(heading("Sign in"))
        if st.user.get("is_logged_in"):
            email = _verified_email()
            problem = f"{email} is not on this team." if email else "Your account has no verified email address."
            st.html(note(f"{problem} Ask the operator to add you, or use a token.", "warn"))
            st.button("Sign out", on_click=_sign_out)
        elif _has_provider():
            st.button("Sign in with your account", type="primary", on_click=guarded("sign-in", _log_in))
        with st.form("token_form", border=False, clear_on_submit=True):
            st.text_input("Token", key="typed_token", type="password", autocomplete="current-password")
            st.form_submit_button("Sign in", on_click=guarded("sign-in", lambda: _take_token(team)))
        show_refusal("sign-in")
        st.html(hint("The operator of this deployment gives each person a token."))


def _has_provider() -> bool:
    try:
        return "auth" in st.secrets
    except StreamlitSecretNotFoundError:
        return False


def _log_in() -> None:
    try:
        st.login()
    except StreamlitAuthError as error:
        raise SetupError(f"Sign-in is not set up right, so use a token. {error}") from None


def _take_token(team: "Team") -> None:
    token = st.session_state["typed_token"].strip()
    if team.people.with_token(token) is None:
        raise InputError("That token is not known here. Paste it again, or ask the operator for a new one.")
    st.session_state["token"] = token


def _sign_out() -> None:
    st.session_state.clear()
    st.query_params.clear()
    if st.user.get("is_logged_in"):
        st.logout()
