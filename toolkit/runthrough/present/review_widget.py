"""Reviewing drafts in a notebook. Each button saves its decision at once."""

from html import escape

import ipywidgets as widgets  # type: ignore[import-untyped]

from runthrough.errors import InputError
from runthrough.present.display import render
from runthrough.present.review import checker
lazy from runthrough.present.review import Review


class ReviewWidget:
    def __init__(self, review: Review) -> None:
        self.review, self._at = review, 0
        self.card, self.status = widgets.HTML(), widgets.HTML()
        self.approve, self.reject, self.skip = (widgets.Button(description=d) for d in ("Approve", "Reject", "Skip"))
        self.reason = widgets.Text(placeholder="Why, if you reject it")
        self.controls = widgets.HBox([self.approve, self.reject, self.skip, self.reason])
        self.box = widgets.VBox([self.status, self.controls, self.card])
        self.approve.on_click(lambda _: self._decide(approve=True))
        self.reject.on_click(lambda _: self._decide(approve=False))
        self.skip.on_click(lambda _: self._show(self._at + 1))
        self._show(0)

    def _decide(self, *, approve: bool) -> None:
        draft = self.review.drafts[self._at]
        try:
            self.review.decide(draft, approve=approve, reason=self.reason.value)
        except InputError as error:
            self._show(self._at, str(error))
        else:
            self._show(self._at, f"{'Approved' if approve else 'Rejected'} {draft.id}.")

    def _show(self, at: int, said: str = "") -> None:
        drafts = self.review.drafts
        self._at, self.reason.value = at % max(len(drafts), 1), ""
        place = f"Draft {self._at + 1} of {len(drafts)}." if drafts else "No draft awaits review."
        self.status.value = escape(f"{said} {place}")
        for control in self.controls.children:
            control.disabled = not drafts
        shown = drafts[self._at : self._at + 1]
        self.card.value = "".join(render("review_draft", draft=d, checker=checker(d))._repr_html_() for d in shown)
