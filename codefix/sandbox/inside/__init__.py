"""Runs under the interpreter that was chosen for the code, which may lack CodeFix.

These modules import only each other (relatively), the standard library and pytest.
"""
