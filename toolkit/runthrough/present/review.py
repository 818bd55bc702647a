"""The drafts that await review, each beside its sentence: as a list, as questions in a terminal, or with buttons."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import polars as pl
lazy from IPython.display import display
lazy from rich.console import Console
lazy from rich.prompt import Prompt
lazy from rich.table import Table
lazy from rich.text import Text

from runthrough.author.review import Pending, decide, pending
from runthrough.errors import InputError
from runthrough.present.review_results import Entry, Result, Section
from runthrough.progress import notice, printable
from runthrough.spec.edit import as_yaml
from runthrough.spec.folder import Spec
from runthrough.store.folders import Store
lazy from runthrough.present.review_widget import ReviewWidget

_COLUMNS = pl.Schema(
    dict.fromkeys(("id", "kind", "where", "sentence", "text", "checker", "why"), pl.String())
    | dict.fromkeys(("right", "wrong", "doubts"), pl.List(pl.String))
)


class Review(Result):
    def __init__(self, root: Path, store: Store) -> None:
        self.root, self.store = root, store
        self._read()

    def decide(self, draft: Pending, *, approve: bool, reason: str | None = None) -> None:
        """Decide on the draft as it was shown. One that has been edited since must be looked at again."""
        self._read()
        if draft not in self.drafts:
            raise InputError(f'"{draft.id}" has changed since it was shown. Look at it again.')
        ids = {"approve" if approve else "reject": [draft.id]}
        decide(Spec(self.root), self.store, **ids, reason=reason or None)
        self._read()

    @property
    def summary(self) -> str:
        how = " Decide with: runthrough review --approve ID --reject ID"
        return f"Drafts that await review: {len(self.drafts):,}.{how}" if self.drafts else "No draft awaits review."

    def ask(self) -> None:
        """Go through the drafts in a terminal. Each decision is saved as it is made."""
        drafts = self.drafts
        for number, draft in enumerate(drafts, 1):
            rows = [(draft.sentence, f"{draft.text}\n\n{checker(draft)}".strip())]
            if draft.right:
                rows.append(
                    ("\n".join(["Kept by", *draft.right]), "\n".join(["Broken by", *draft.wrong, draft.why or ""]))
                )
            table = Table(show_lines=True, expand=True)
            for title in draft.where, f"{draft.id} ({number} of {len(drafts)})":
                table.add_column(Text(printable(title)), ratio=1, overflow="fold")
            for row in rows:
                table.add_row(*(Text(printable(cell)) for cell in row))
            Console().print(table, *(Text(printable(doubt), "yellow") for doubt in draft.doubts))
            try:
                answer = Prompt.ask("Approve, reject, skip or quit", choices=["a", "r", "s", "q"], case_sensitive=False)
                if answer in "ar":
                    self.decide(draft, approve=answer == "a", reason=Prompt.ask("Why") if answer == "r" else None)
            except InputError as error:
                notice(str(error))
            except EOFError:
                break
            if answer == "q":
                break
        print(self.summary)

    def widget(self) -> ReviewWidget:
        return ReviewWidget(self)

    def _ipython_display_(self) -> None:
        display(self.widget().box if self.drafts else self.summary)  # type: ignore[no-untyped-call]

    def _read(self) -> None:
        self.drafts = pending(Spec(self.root), self.store)
        self.frame = pl.DataFrame([asdict(each) | {"checker": checker(each)} for each in self.drafts], _COLUMNS)

    def _sections(self) -> Iterator[Section]:
        entries = []
        for draft in self.drafts:
            lines = [f'{draft.where}: "{draft.sentence}"', checker(draft)]
            if draft.right:
                lines += [f"Kept by: {' / '.join(draft.right)}", f"Broken by: {' / '.join(draft.wrong)} ({draft.why})"]
            entries.append(Entry(draft.id, draft.text, "\n".join(filter(None, [*lines, *draft.doubts]))))
        yield "Awaiting review", entries


def checker(draft: Pending) -> str:
    """Where and how a rule is checked, as YAML."""
    keys = {key: value for key, value in draft.definition.items() if key not in ("id", "text", "source", "state")}
    return as_yaml(keys).strip() if draft.kind == "rule" else ""
