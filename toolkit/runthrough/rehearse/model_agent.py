"""The agent that is a model, given the procedure and the project's tools."""

from typing import Any

import polars as pl

from runthrough.llm.door import Door
from runthrough.llm.prompts import prompt, tagged
from runthrough.llm.reply import Message
from runthrough.rehearse.conversation import Conversation
from runthrough.rehearse.files import as_text_where_possible
from runthrough.rehearse.model_party import CONNECTED, ModelParty
from runthrough.rehearse.model_words import Quotes
from runthrough.rehearse.values import from_json, to_json
from runthrough.rehearse.without_rule import WithoutRule
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.store.folders import RunFolder, scan
from runthrough.store.run_tables import EVENTS, USAGE

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")  # %A follows the locale


class ModelAgent(ModelParty):
    """`without_policy` denies it the procedure: also where a tool, the context, a file or the history quotes it.

    `without_rule` does the same for one rule's sentences.
    """

    role = "agent"

    def __init__(
        self, spec: Spec, door: Door, model: str, *, without_policy: bool = False, without_rule: str | None = None
    ) -> None:
        super().__init__(door, model)
        self._instructions = [prompt("runthrough.rehearse", "agent")]
        self._denied = Quotes(spec.procedure.values()) if without_policy else None
        documents = [] if without_policy else list(spec.procedure.values())
        if without_rule is not None:
            self._denied = less = WithoutRule(spec, without_rule)
            documents = less.procedure
        self._keeps_system_history = not without_policy
        if documents:
            self._instructions.append(prompt("runthrough.rehearse", "agent_procedure"))
            self._instructions += tagged(procedure="\n\n".join(documents))
        self._tools: list[Message] | None = None
        self.hash = digest(self.model, door.settings(model).params, self._instructions, without_policy)

    async def reply(self, conversation: Conversation) -> None:
        # Its own replies are kept as they came, since the transcript has no room for their signed reasoning.
        messages: list[Message] = conversation.agent_state.setdefault("messages", [])
        if messages:
            line = conversation.line
            messages.append(self._heard([{"type": "text", "text": line.text}, *line.parts]))
        else:
            messages += self._start(conversation)
        if self._tools is None:
            self._tools = self._allowed(conversation.stage.toolbox.schemas)
        tools = self._allowed(conversation.toolbox.schemas) if conversation.scenario.recorded else self._tools
        while not conversation.ended:
            reply = await self.ask(conversation, messages, tools)
            if reply.text and (reply.cut_off or not reply.calls):
                conversation.say(reply.text)  # half a reply can still break a rule
            self.refuse_if_unfinished(conversation, reply)
            messages.append(reply.message)
            if not reply.calls:
                return
            results = await conversation.call_together([(c.name, c.arguments) for c in reply.calls], text=reply.text)
            messages += [
                {"role": "tool", "tool_call_id": call.id, "content": self._allowed(result) or "(nothing)"}
                for call, result in zip(reply.calls, results, strict=True)
            ]

    def _start(self, conversation: Conversation) -> list[Message]:
        now, context, so_far = conversation.now, conversation.scenario.context, conversation.messages()
        system = [
            *self._instructions,
            *(self._allowed(m["content"]) for m in so_far if m["role"] == "system" and self._keeps_system_history),
            *tagged(context=to_json(self._allowed(from_json(to_json(context)))) if context else None),
            f"It is now {_WEEKDAYS[now.weekday()]} {now.isoformat(timespec='seconds')}.",
        ]
        spoken = [
            self._heard(message["content"]) if message["role"] == "user" else self._allowed(message)
            for message in so_far
            if message["role"] != "system"
        ]
        opener = [] if spoken[0]["role"] == "user" else [CONNECTED]
        return [{"role": "system", "content": "\n\n".join(system)}, *opener, *spoken]

    def _heard(self, content: str | list[dict[str, Any]]) -> Message:
        plain = content if isinstance(content, str) else as_text_where_possible(content)
        return {"role": "user", "content": self._allowed(plain) or "(silence)"}

    def _allowed(self, value: Any) -> Any:
        return self._denied.withhold(value) if self._denied else value


def dropped_tools_warning(run: RunFolder) -> str | None:
    """What to tell the user if a model agent had tools and called none in the whole run."""
    models = run.read(USAGE).filter(role="agent")["model"]
    if models.is_empty() or not from_json(run.info["tools"] or "[]"):
        return None
    events = scan([run], EVENTS)
    if events.filter(pl.col("kind") == "tool_call", ~pl.col("history").fill_null(False)).head(1).collect().height:
        return None
    return (
        f"The agent never called a tool, so no rule on tool calls was checked. A likely cause: the chat template of "
        f"{models[0]} drops the tools, as some local models' do. Serve it with a template that supports tool calls."
    )
