"""A model proposes and code verifies: one small request at a time, with the verifier's complaint fed back."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import inspect

from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.llm.errors import BudgetSpent, CallFailed, ModelRefused
from runthrough.llm.loop import run_sync
from runthrough.llm.names import model_name
from runthrough.llm.reply import Message, Reply, Unreadable
from runthrough.progress import progress_bar
from runthrough.spec.folder import Spec
from runthrough.spec.yaml import Place

ATTEMPTS = 3
AT_ONCE = 8
MAX_REPLY_CHARACTERS = 100_000
_MOST_CHOICES = 100  # providers limit the enum values in one schema
DRAFT = Place("draft")
"""Where a proposal is said to be written, until it is."""

Choices = Mapping[str, list[str]]
"""The names that a key of the reply may hold, wherever it stands. Held to them, a weak model yields more."""


class Refused(Exception):
    """Why a proposal is not kept, worded so that a model can mend it and a person can read it."""


@dataclass
class Proposal[Subject, Kept]:
    """What came of asking about one subject: `kept`, or else a `reason`. It was `tried` if any reply came."""

    subject: Subject
    messages: list[Message] = field(repr=False)
    kept: Kept | None = None
    reason: str | None = None
    requests: int = 0

    @property
    def status(self) -> str:
        return "kept" if self.kept is not None else "refused" if self.requests else "not_tried"


class Proposer:
    """The drafting model. Making one refuses a missing key or a budget that cannot be kept."""

    def __init__(self, spec: Spec, model: str, budget: float | None) -> None:
        self.model, self.door = model_name(model), Door(spec.config.models, budget)
        self.door.preflight(model)
        self._given_up: str | None = None

    @classmethod
    def named(cls, spec: Spec, model: str | None, budget: float | None) -> Proposer | None:
        """The model that was asked for, else the project's, else none. `none` switches the project's off."""
        model = model or spec.config.model
        return cls(spec, model, budget) if model and model != "none" else None

    def propose[Subject, Shape, Kept](
        self,
        label: str,
        subjects: Sequence[Subject],
        ask: Callable[[Subject], tuple[str, str]],
        shape: type[Shape],
        verify: Callable[[Subject, Shape], Kept],
        choices: Choices | None = None,
    ) -> Iterator[list[Proposal[Subject, Kept]]]:
        """Batches of settled proposals. `ask` gives the instructions and the request; `verify` raises `Refused`."""
        schema = schema_of(inspect.type_info(shape), choices or {})
        with progress_bar(label, total=len(subjects), unit="") as bar:
            for start in range(0, len(subjects), AT_ONCE):
                batch = [
                    Proposal[Subject, Kept](each, _opening(*ask(each))) for each in subjects[start : start + AT_ONCE]
                ]
                waiting = batch
                for _ in range(ATTEMPTS):
                    replies = run_sync(self._ask_all(waiting, schema))
                    waiting = [p for p, reply in zip(waiting, replies, strict=True) if _again(p, reply, shape, verify)]
                if not any(each.requests for each in batch):  # the provider is down, so do not wait out each batch
                    self._given_up = batch[0].reason
                bar.update(len(batch))
                yield batch

    async def _ask_all(self, proposals: Sequence[Proposal[Any, Any]], schema: dict[str, Any]) -> list[Reply | str]:
        async def ask(messages: list[Message]) -> Reply | str:
            try:
                return self._given_up or await self.door.chat(self.model, messages, schema=schema)
            except BudgetSpent as spent:
                self._given_up = str(spent)
                return str(spent)
            except CallFailed as failure:
                return str(failure)

        async with self.door:
            return await asyncio.gather(*(ask(each.messages) for each in proposals))


def _opening(instructions: str, request: str) -> list[Message]:
    return [{"role": "system", "content": instructions}, {"role": "user", "content": request}]


def _again[Shape](
    proposal: Proposal[Any, Any], reply: Reply | str, shape: type[Shape], verify: Callable[..., Any]
) -> bool:
    """Settle one reply, and say whether another is worth asking for. The same complaint twice is not."""
    if isinstance(reply, str):
        proposal.reason = f"{proposal.reason} (not tried again: {reply})" if proposal.reason else reply
        return False
    proposal.requests, before = proposal.requests + 1, proposal.reason
    try:
        if len(reply.text) > MAX_REPLY_CHARACTERS:
            raise Unreadable(f"was over {MAX_REPLY_CHARACTERS:,} characters")
        proposal.kept, proposal.reason = verify(proposal.subject, reply.typed(shape)), None
        return False
    except ModelRefused:
        raise
    except Unreadable as error:
        proposal.reason = f"the reply {error}"
    except (Refused, InputError) as error:
        proposal.reason = str(error).removeprefix(f"{DRAFT}: ")[:1000]
    proposal.messages[2:] = [
        {"role": "assistant", "content": reply.text[:8000] or "(nothing)"},
        {"role": "user", "content": f"That was refused: {proposal.reason}\nSend the whole reply again, corrected."},
    ]
    return proposal.reason != before


def schema_of(kind: inspect.Type, choices: Choices, key: str = "") -> dict[str, Any]:
    """The part of JSON Schema that providers' strict modes share: no $ref, and every key required."""
    if isinstance(kind, inspect.StructType):
        properties = {each.encode_name: schema_of(each.type, choices, each.name) for each in kind.fields}
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    if isinstance(kind, inspect.ListType):
        return {"type": "array", "items": schema_of(kind.item_type, choices, key)}
    if isinstance(kind, inspect.LiteralType):
        return {"type": "string", "enum": list(kind.values)}
    return {"type": "string"} | ({"enum": choices[key]} if 0 < len(choices.get(key, ())) <= _MOST_CHOICES else {})


def json_object(text: str, what: str) -> dict[str, Any]:
    """An object that a model sent as JSON text, since strict schemas allow no free-form object."""
    try:
        return msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])
    except msgspec.DecodeError, RecursionError:
        raise Refused(f"{what} must be a JSON object, not {text[:100]!r}.") from None


def free_id(wanted: str, taken: Collection[str]) -> str:
    """The words as an id that is not taken."""
    base = "-".join(re.findall(r"[^\W_]+", wanted.lower())[:8])[:60] or "draft"
    return next(name for n in range(1, len(taken) + 2) if (name := base + f"-{n}" * (n > 1)) not in taken)
