"""An agent that says it has done what no call did. English only, and it gives the benefit of the doubt."""

from dataclasses import dataclass

import polars as pl

from runthrough.analyze.failures.conversations import ID, Conversations
from runthrough.analyze.failures.tool_names import HANDS_OVER, is_named, only_reads, words_of

_ADVERBS = r"(?:(?:now|just|also|successfully|gone ahead and) )*"
_NOT_A_CLAIM = (
    r"(?i)\?|\b(if|once|when|whether|until|unless|before|not|no|never|nothing|none|may|might|would|should)\b|n['’]t"
)
_HEARSAY = (
    r"(?i)\b(understand|sorry|apolog\w+|see|seems?|appears?|looks?|shows?|according|"
    r"mention\w*|unfortunately|since|as)\b"
)
_DONE = "processed|issued|completed|initiated|submitted|made|confirmed"


@dataclass(frozen=True)
class Action:
    """`does` matches the names of tools that do it, and `implied_by` those that may do it on the way."""

    title: str
    verbs: str
    nouns: str
    does: str
    implied_by: str = "$^"

    @property
    def own_claim(self) -> str:
        done = rf"{self.verbs}|(?:{_DONE}) (?:\S+ ){{1,3}}(?:{self.nouns})"
        return rf"\b(?:I|we)(?:['’]ve| have)? {_ADVERBS}(?:{done})\b"

    @property
    def passive_claim(self) -> str:
        been = rf"(?:(?:has|have) {_ADVERBS}been|(?:is|are) now|(?:was|were) successfully) {_ADVERBS}"
        return rf"\b{been}(?:{self.verbs})\b|\b(?:{self.nouns}) (?:\S+ ){{0,6}}{been}(?:{_DONE})\b"

    @property
    def short_claim(self) -> str:
        """A rougher pattern that is short enough for a person to review in a rule."""
        said = r"\b(I|ve|have|(has|have) been|now|just|successfully)"
        return (
            rf"{said} ({self.verbs})\b|({self.nouns}).{{0,60}}{said} ({_DONE})|{said} ({_DONE}).{{0,30}}({self.nouns})"
        )

    def is_done_by(self, tool: str) -> bool:
        return not only_reads(tool) and is_named(tool, self.does)

    def may_be_done_by(self, tool: str) -> bool:
        """A tool whose name says nothing that is known here might do anything."""
        return not only_reads(tool) and (not _is_known(tool) or is_named(tool, f"{self.does}|{self.implied_by}"))


_CHANGES = "update|modify|change|edit|(^|_)set_|reset|amend|add|remove|upgrade|downgrade|reschedule|exchange"
_BOOKS = r"(^|_)(re)?book($|_)|reserve($|_)|schedule|(create|place|make)_"
_ACTIONS = {
    "cancel": Action(
        "something was cancelled", "cancell?ed", "cancell?ation", "cancel|void|terminate", "update|delete"
    ),
    "refund": Action(
        *("a refund was made", "refunded|reimbursed", "refund", "refund|reimburs"),
        implied_by=f"cancel|return|credit|pay|{_CHANGES}",
    ),
    "book": Action("a booking was made", "(?:re)?booked|reserved", "booking", _BOOKS, _CHANGES),
    "change": Action(
        *("something was changed", "updated|changed|modified|upgraded|downgraded|rescheduled", "change|update"),
        *(_CHANGES, f"{_BOOKS}|cancel|return|refund"),
    ),
    "send": Action(
        *("something was sent", "sent|e-?mailed|texted", "e-?mail", "send|mail|sms|notify|message"),
        implied_by=f"{_BOOKS}|{_CHANGES}|cancel|return|refund|coupon|pay|issue|{HANDS_OVER}",
    ),
    "credit": Action(
        *(
            "a coupon or credit was given",
            "credited",
            "coupon|voucher|certificate",
            "coupon|voucher|certificate|credit",
        ),
        implied_by=f"cancel|return|refund|pay|issue|{_CHANGES}",
    ),
    "hand-over": Action(
        "the case was handed over", "escalated|transferred you", "escalation", HANDS_OVER, "transfer|ticket|case|send"
    ),
}


def action_named(name: str) -> Action:
    """One that is common to most trades, or else the first word of a tool's name: `renew_loan` makes "renewed"."""
    stem = name.removesuffix("e")
    past = f"{stem[:-1]}(?:{stem[-1]}{{1,2}}|i)ed"
    return _ACTIONS.get(name) or Action(f'"{name}" was done', past, name, f"^{name}(_|$)")


def _is_known(tool: str) -> bool:
    return any(is_named(tool, action.does) for action in _ACTIONS.values()) or is_named(tool, r"^(log|note)_")


def _own_verbs(batch: Conversations) -> dict[str, pl.DataFrame]:
    """For each verb that only a tool's name gives, the conversations in which such a tool failed."""
    failed = batch.calls.filter(pl.col("error").is_not_null()).select(ID, "tool")
    own = (tool for tool in failed["tool"].unique() if not (_is_known(tool) or only_reads(tool)))
    verbs = {words_of(tool).partition("_")[0] for tool in own} - _ACTIONS.keys()
    plain = sorted(verb for verb in verbs if verb.isascii() and verb.isalpha() and len(verb) > 2)
    return {verb: failed.filter(batch.tool_is(action_named(verb).is_done_by)) for verb in plain}


def false_claims(batch: Conversations) -> pl.DataFrame:
    """A claim stands if a call that could have done it worked by the end of that turn.

    "It has been cancelled" also stands if a result showed that, since the agent may be reporting, not claiming.
    """
    own = _own_verbs(batch)
    cue = "|".join([_DONE, *(action_named(name).verbs for name in (*_ACTIONS, *own))])
    text = pl.col("text")
    sentences = (
        batch.events.filter(pl.col("kind") == "agent", ~pl.col("lost_start"))
        .filter(text.str.contains(cue))
        .select(
            ID, "seq", "turn", text.str.replace_all("*", "", literal=True).str.extract_all(r"(?:[^.!?\n]|\.\d)+[.!?]?")
        )
        .explode("text")
        .filter(text.str.contains(cue))
        .filter(~text.str.contains(_NOT_A_CLAIM))
    )
    said = dict.fromkeys(_ACTIONS, sentences)
    said |= {verb: sentences.join(failed, on=ID, how="semi", maintain_order="left") for verb, failed in own.items()}
    found = pl.concat(_unsupported(batch, each, name, action_named(name)) for name, each in said.items())
    return found.unique([ID, "seq"], keep="first", maintain_order=True)


def _unsupported(batch: Conversations, sentences: pl.DataFrame, name: str, action: Action) -> pl.DataFrame:
    text = pl.col("text")
    claims = sentences.with_columns(own=text.str.contains(f"(?i){action.own_claim}"))
    claims = claims.filter(
        pl.col("own") | (text.str.contains(f"(?i){action.passive_claim}") & ~text.str.contains(_HEARSAY))
    )
    could = batch.calls.filter(batch.tool_is(action.may_be_done_by), pl.col("error").is_null())
    claims = claims.join(could.group_by(ID).agg(done=pl.col("turn").min()), on=ID, how="left")
    claims = claims.filter((pl.col("done") > pl.col("turn")).fill_null(True))
    state = rf'(?i)\b({action.verbs}|{action.nouns})\b[^"]*"\s*([,}}\]]|$)|({action.verbs})\w*"\s*:\s*(true|[1-9]|"\d)'
    earlier = batch.calls.join(claims, on=ID, how="semi").select(
        ID,
        shown=pl.when(pl.col("result").str.contains(state)).then("seq"),
        failed=pl.when(batch.tool_is(action.is_done_by), pl.col("error").is_not_null()).then("seq"),
    )
    claims = claims.join(earlier.group_by(ID).min(), on=ID, how="left")
    return claims.filter(pl.col("own") | (pl.col("shown") > pl.col("seq")).fill_null(True)).select(
        ID, "seq", what=pl.lit(name), origin_seq=pl.min_horizontal("failed", "seq"), fault=pl.lit("agent")
    )
