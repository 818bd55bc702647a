"""Production failures: what went wrong in real conversations, grouped so that each can be fixed once."""

from runthrough.analyze.failures.found import Failures, imports

__all__ = ["Failures", "imports"]
