"""How a call fails, and how a conversation is cut off."""


class ToolError(Exception):
    """A refusal that goes to the agent as the call's error. The call changes nothing."""

    def __init__(self, message: object = "The call failed.", *, status: int = 400) -> None:
        super().__init__(message)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class CutOff(Exception):
    """Ends one conversation as incomplete. `kind` is its `failure_kind`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Over(BaseException):
    """Raised in an agent that goes on calling after the end. `except Exception` in a retry loop lets it through."""
