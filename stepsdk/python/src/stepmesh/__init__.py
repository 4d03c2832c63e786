"""Serves a behave project's steps as a Stepmesh team.

Step files need nothing from here. Under `stepmesh-behave`, `context.stepmesh` is the running `Execution`.
"""

from stepmesh._behave.options import options
from stepmesh._host.execution import Execution, StoppedError
from stepmesh._host.session import Session

__all__ = ["Execution", "Session", "StoppedError", "options"]
