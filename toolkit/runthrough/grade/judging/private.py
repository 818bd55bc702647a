"""Masking production conversations before a judge or a labeller sees them."""

from collections.abc import Collection
from dataclasses import replace

from msgspec import structs

from runthrough.grade.questions import Question
from runthrough.spec.folder import Spec
from runthrough.store.folders import Lookup, Store
from runthrough.store.run_tables import CONVERSATIONS, EVENTS
from runthrough.store.transcript import Event
from runthrough.traces.privacy import Masker


class Privacy:
    """Learns each conversation's personal values from all of it.

    A question may hold only its start, and a name said there is often known only from a later result or the metadata.
    """

    def __init__(self, spec: Spec, store: Store, conversation_ids: Collection[str]) -> None:
        runs = [run for run in store.runs() if run.info["origin"] == "production"] if conversation_ids else []
        self._spec = spec
        self._masker: Masker | None = None
        lookup = Lookup(runs, conversation_ids)
        self._events = lookup.rows(EVENTS).partition_by("conversation_id", as_dict=True)
        self._metadata = dict(lookup.rows(CONVERSATIONS).select("conversation_id", "metadata").iter_rows())

    def masked(self, question: Question) -> Question:
        """The question as it may leave `data/`. A rehearsal's is unchanged."""
        if not question.production:
            return question
        conversation_id, events = question.conversation_id, question.events
        self._masker = self._masker or Masker.of(self._spec)
        masker = self._masker.fresh().learn(text for e in events for text in (e.args, e.result, e.text, e.error))
        masker.learn_events(self._events.get((conversation_id,), EVENTS.frame()), self._metadata.get(conversation_id))
        asked = masker.text(str(question.asked)) if question.kind == "secret" else question.asked  # it quotes a value
        return replace(question, asked=asked, events=[_masked(event, masker) for event in events])


def _masked(event: Event, masker: Masker) -> Event:
    return structs.replace(
        event,
        text=event.text and masker.text(event.text),
        error=event.error and masker.text(event.error),
        args=event.args and masker.json(event.args),
        result=event.result and masker.json(event.result),
    )
