"""That each quote is in its document, word for word."""

from collections.abc import Iterator
from functools import cache

from runthrough.errors import InputError
from runthrough.spec.folder import Spec
from runthrough.spec.procedure import Document
from runthrough.spec.yaml import Place
from runthrough.verify.finding import Finding


def wrong_quotes(spec: Spec) -> Iterator[Finding]:
    """A finding for each quote of a rule, expectation or waiver that its document does not hold."""
    document = cache(Document)

    def check(subject: str | None, quote: str, files: list[str], place: Place) -> Iterator[Finding]:
        try:
            documents = [document(spec.document(file, place)) for file in files]
        except InputError as error:
            yield Finding("error", "quote", str(place), subject, str(error).removeprefix(f"{place}: "))
            return
        if not any(each.find(quote) for each in documents):
            nearest = next(filter(None, (each.nearest(quote) for each in documents)), None)
            advice = f'The nearest sentence is "{nearest}"' if nearest else "Copy it word for word."
            where = " or ".join(files) or "the procedure"
            yield Finding("error", "quote", str(place), subject, f'"{quote.strip()}" is not in {where}. {advice}')

    sourced = [(rule.id, rule.source, rule.place) for rule in spec.rules]
    for scenario in spec.scenarios:
        sourced += [
            (scenario.id, item.source, scenario.place.at("expect", n)) for n, item in enumerate(scenario.expect)
        ]
    for subject, sources, place in sourced:
        for index, source in enumerate(sources):
            if source.file and source.quote:
                yield from check(subject, source.quote, [source.file], place.at("source", index, "quote"))
    for waiver in spec.waived:
        yield from check(None, waiver.quote, [waiver.file] if waiver.file else spec.config.procedure, waiver.place)
