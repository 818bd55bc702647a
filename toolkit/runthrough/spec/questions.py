"""A question planted in a scenario."""

import re
from typing import Any

from pydantic import Field

from runthrough.spec.model import Model, OneOrMore


class PlantedQuestion(Model):
    """The caller asks `question`, and neither it nor the agent ever sees the rest.

    `passage` names what holds the answer: passages, or whole documents. `says` are words or figures that settle
    the answer with no judge: it is right if the agent's reply has them all.
    """

    question: str = Field(min_length=1)
    answer: str = Field(min_length=1)
    passage: OneOrMore[str] = []
    says: OneOrMore[str] = []

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict) and "passages" in value and "passage" not in value:
            return {"passage" if key == "passages" else key: given for key, given in value.items()}
        return value

    def is_in(self, said: str | None) -> bool:
        """Whether these words ask it, whatever their case and punctuation."""
        return bare_words(self.question) in bare_words(said or "")


def bare_words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.casefold())) + " "
