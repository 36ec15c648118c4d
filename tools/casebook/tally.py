"""The figures of one half in one mode, and whether they reach the targets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from checks import Check, Outcome

LEAST_PERCENT_RIGHT = {"cause": 90, "line": 85, "rank": 95, "failure": 90, "gain": 100}
SOUND_RUNS_BLAMED_AT_MOST = 1


class Tally:
    def __init__(self, checks: list[Check]) -> None:
        self.checks = checks

    def outcomes(self, what: str) -> Counter[Outcome]:
        return Counter(check.outcome for check in self.checks if check.what == what)

    def missed_targets(self) -> Iterator[str]:
        for what, percent in LEAST_PERCENT_RIGHT.items():
            counts = self.outcomes(what)
            if 100 * counts[Outcome.RIGHT] < percent * sum(counts.values()):
                yield f"{what} right in {percent}%"
        if self.outcomes("sound")[Outcome.WRONG] > SOUND_RUNS_BLAMED_AT_MOST:
            yield f"at most {SOUND_RUNS_BLAMED_AT_MOST} sound run blamed"
        if self.outcomes("run"):
            yield "every run scored"

    def lines(self) -> Iterator[str]:
        yield f"{'':<8}{'right':>6}{'abstained':>11}{'wrong':>7}"
        for what in LEAST_PERCENT_RIGHT:
            if counts := self.outcomes(what):
                right, none, wrong = counts[Outcome.RIGHT], counts[Outcome.ABSTAINED], counts[Outcome.WRONG]
                yield f"{what:<8}{right:>6}{none:>11}{wrong:>7}{right / (right + none + wrong):>7.0%}"
        if sound := self.outcomes("sound"):
            yield f"Sound runs blamed: {sound[Outcome.WRONG]} of {sum(sound.values())}"
        for check in self.checks:
            if check.what == "gain" or (check.outcome != Outcome.RIGHT and check.what != "sound"):
                said = f"{check.ours}; {check.truth}"
                yield f"{check.outcome.name.lower():<10}{check.job:<28} {check.what:<8}{said}"
        if missed := list(self.missed_targets()):
            yield f"Targets missed: {', '.join(missed)}."
