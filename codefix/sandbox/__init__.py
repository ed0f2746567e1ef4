"""The only code that starts model-written code."""

from codefix.sandbox.reports import Answer, Environment, Execution, Failure, Frame, SuiteRun, TestReport
from codefix.sandbox.sandbox import Sandbox

__all__ = ["Answer", "Environment", "Execution", "Failure", "Frame", "Sandbox", "SuiteRun", "TestReport"]
