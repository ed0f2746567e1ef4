"""Copied into a project's pytest runs, where each module is named `codefix_NAME`. None imports from CodeFix."""
