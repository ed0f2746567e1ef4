"""The only code that starts model-written code."""

from codefix.sandbox.node import NodeSandbox
from codefix.sandbox.reports import Answer, Environment, Execution, Failure, Frame, SuiteRun, TestReport
from codefix.sandbox.sandbox import Sandbox

__all__ = ["Answer", "Environment", "Execution", "Failure", "Frame", "NodeSandbox", "Sandbox", "SuiteRun", "TestReport"]
