"""Counts how mkfit's verdicts and the loaders' answers agree."""

from collections import Counter
from dataclasses import dataclass

from machines import BOOTS

REFUSED, WARNED, MISSED = "fails, error", "fails, warning", "fails, no finding"
CLEAN, DOUBTED, EXCUSED, WRONGED = "boots, no finding", "boots, warning", "boots, error, mislabelled", "boots, error"
COLUMNS = [REFUSED, WARNED, MISSED, CLEAN, DOUBTED, EXCUSED, WRONGED]


@dataclass
class Outcome:
    loader: str
    answer: str
    findings: list[tuple[str, str]]  # severity and rule
    twists: list[str]
    is_mislabelled: bool = False

    def column(self) -> str:
        has_error = any(severity == "error" for severity, _ in self.findings)
        if self.answer != BOOTS:
            return REFUSED if has_error else WARNED if self.findings else MISSED
        if has_error:
            return EXCUSED if self.is_mislabelled else WRONGED
        return DOUBTED if self.findings else CLEAN

    def surprise(self) -> bool:
        return self.column() in (WARNED, MISSED, WRONGED)

    def __str__(self) -> str:
        findings = " ".join(f"{severity}[{rule}]" for severity, rule in self.findings)
        return f"{self.loader}: {self.column()} ({', '.join(self.twists)}) {findings}\n    {self.answer}"


def table(outcomes: list[Outcome]) -> str:
    rows = [["Loader", "Boots tried", *COLUMNS], ["---"] + ["---:"] * (len(COLUMNS) + 1)]
    groups = {name: [it for it in outcomes if it.loader == name] for name in sorted({it.loader for it in outcomes})}
    for name, group in {**groups, "all": outcomes}.items():
        counts = Counter(outcome.column() for outcome in group)
        rows.append([name, str(len(group)), *(str(counts[column]) for column in COLUMNS)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def meets_targets(outcomes: list[Outcome]) -> bool:
    packed = [it for it in outcomes if it.loader == "pack"]
    counts = Counter(it.column() for it in outcomes if it.loader != "pack")
    total, failing = counts.total(), counts[REFUSED] + counts[WARNED] + counts[MISSED]
    targets = [
        ("fail with no finding", counts[MISSED], total, 0.01),
        ("boot despite an error", counts[WRONGED], total, 0.01),
        ("of those that fail get no error", failing - counts[REFUSED], failing, 0.10),
        ("of what pack made without a finding fail", sum(it.answer != BOOTS for it in packed), len(packed), 0.0),
    ]
    for words, count, among, limit in targets:
        print(f"{count} of {among} ({count / max(among, 1):.1%}) {words}; the limit is {limit:.0%}")
    return total > 0 and all(count <= limit * among for _, count, among, limit in targets)
