"""Finding, for each rule, the smallest mistake that breaks it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from runthrough.spec.rules import Rule
from runthrough.verify.probe.aimed import Site
from runthrough.verify.probe.bench import Bench, Tried
from runthrough.verify.probe.blind import errors
from runthrough.verify.probe.clues import Clues
from runthrough.verify.probe.mistake import Mistake

# Each wave is one batch, for the rules that the waves before it left unbroken: which sites, and which mistakes.
_WAVES: tuple[tuple[slice, Callable[[Site], Iterator[Mistake]]], ...] = (
    (slice(0, 1), Site.of_conduct),
    (slice(1, 12), Site.of_conduct),
    (slice(0, 2), Site.of_anything),
    (slice(0, 3), Site.of_circumstance),
    (slice(0, 3), Site.in_combination),
)
_SIZES_A_ROUND = 32


class Search:
    """`found` has the best mistake for each rule that one broke, and `tried` how many were played for each."""

    def __init__(self, bench: Bench, originals: Sequence[Tried]) -> None:
        self.bench = bench
        self.originals = {tried.mistake.original: tried for tried in originals}
        self.found: dict[str, Tried] = {}
        self.tried: Counter[str] = Counter()
        sites = {rule.id: self._sites(rule) for rule in bench.spec.rules if not rule.judge}
        for which, mistakes_at in _WAVES:
            left = (rule for rule in sites if rule not in self.found)
            aimed = [(rule, mistake) for rule in left for site in sites[rule][which] for mistake in mistakes_at(site)]
            for rule, broke in self._breaking(aimed).items():
                self.found[rule] = min(broke, key=self._bulk)
        self._narrow()

    def _sites(self, rule: Rule) -> list[Site]:
        """Short conversations that passed come first, and each offers one place before any offers a second."""
        clues, ranked = Clues(rule), []
        for original, tried in self.originals.items():
            if tried.verdicts.get(rule.id) == "kept":
                places = [original.step_of(seq) + (rule.site == "conversation") for seq in tried.sites[rule.id]]
                for nth, at in enumerate(reversed(places)):
                    rank = nth, tried.outcome != "passed", len(original.steps)
                    ranked.append((rank, Site(self.bench.stock, rule, clues, original, at)))
        return [site for _, site in sorted(ranked, key=lambda each: each[0])]

    def _breaking(self, aimed: Sequence[tuple[str, Mistake]]) -> dict[str, list[Tried]]:
        self.tried.update(rule for rule, _ in aimed)
        broke: dict[str, list[Tried]] = {}
        for (rule, _), tried in zip(aimed, self.bench.attempt([mistake for _, mistake in aimed]), strict=True):
            if tried.verdicts.get(rule) == "broken":
                broke.setdefault(rule, []).append(tried)
        return broke

    def _bulk(self, tried: Tried) -> tuple[int, ...]:
        """Best is a mistake of the agent alone, which the tools accept, and which breaks little else."""
        mistake, broken = tried.mistake, sum(verdict == "broken" for verdict in tried.verdicts.values())
        refused = errors(tried.played) > errors(self.originals[mistake.original].played)
        changes = len(mistake.steps) + len(mistake.records) + len(mistake.context) + len(mistake.args)
        return mistake.reach, refused, broken, changes, mistake.resized is None, abs(mistake.size)

    def _narrow(self) -> None:
        """Bring each mistake that comes in sizes down to just past the limit."""
        harmless = {rule: abs(tried.mistake.size) // 4 for rule, tried in self.found.items()}
        while True:
            aimed = []
            for rule, low in harmless.items():
                mistake = self.found[rule].mistake
                high = abs(mistake.size)
                stride = (high - low) // _SIZES_A_ROUND + 1
                if mistake.resized:
                    sizes = range(low + stride, high, stride)
                    aimed += [(rule, mistake.resized(size if mistake.size > 0 else -size)) for size in sizes]
            if not aimed:
                return
            self.found |= {rule: broke[0] for rule, broke in self._breaking(aimed).items()}
            for rule, mistake in aimed:
                if abs(mistake.size) < abs(self.found[rule].mistake.size):
                    harmless[rule] = abs(mistake.size)
