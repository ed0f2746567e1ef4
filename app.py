"""The CodeFix page: `streamlit run app.py`."""

from codefix.web.page import main

main()
