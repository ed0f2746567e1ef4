"""The Streamlit page. It draws events and results, and starts runs through `codefix.api`."""
