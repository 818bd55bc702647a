"""What a scenario's caller says and hands over."""

import re
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from runthrough.spec.model import Model, OneOrMore, invalid


class CallerFile(Model):
    """A file that the caller has: a path in the project, and optionally what it is and when to hand it over."""

    path: str = Field(min_length=1)
    about: str | None = None
    when: str | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {{"file": "path", "description": "about"}.get(key, key): each for key, each in value.items()}
        return {"path": value}


class ScriptLine(Model):
    """A line of the scripted caller. One whose conditions fail gives way to `otherwise`, or is skipped."""

    say: str
    if_agent_said: OneOrMore[str] = []
    unless_agent_said: OneOrMore[str] = []
    if_agent_matches: str | None = None
    otherwise: str | None = None
    files: OneOrMore[str] = []

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"say": value}
        if vague := value.keys() & {"if", "when", "unless"}:
            raise invalid(
                "a line depends on the agent's words through if_agent_said, unless_agent_said or if_agent_matches.",
                key=min(vague),
            )
        return {{"else": "otherwise"}.get(key, key): each for key, each in value.items()}

    @field_validator("if_agent_matches")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise invalid(f"if_agent_matches is not a regular expression: {error}.") from None
        return pattern

    @model_validator(mode="after")
    def _otherwise_needs_a_condition(self) -> Self:
        if self.otherwise is not None and not self.conditional:
            raise invalid("otherwise needs a condition, such as if_agent_said.", key="otherwise")
        return self

    @property
    def conditional(self) -> bool:
        return bool(self.if_agent_said or self.unless_agent_said or self.if_agent_matches)

    def fits(self, agent_said: str) -> bool:
        """Whether `say` is the answer to these words of the agent. Case and spacing are ignored."""
        if not self.conditional:
            return True
        said = _folded(agent_said)
        return (
            (not self.if_agent_said or any(_folded(words) in said for words in self.if_agent_said))
            and not any(_folded(words) in said for words in self.unless_agent_said)
            and re.search(self.if_agent_matches or "", agent_said, re.IGNORECASE) is not None
        )


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())
