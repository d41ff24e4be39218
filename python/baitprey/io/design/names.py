"""What the names of runs tell of baits, conditions and replicates.

A name loses, in turn, what the facility added, its replicate's number, and the words that all
names share. What is left is the bait, or a bait and a condition.

`genes` are always the table's, in folded case. A gene keeps its number, and is no condition.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from baitprey.io.design.roles import is_usual_control

BASELINE = re.compile(r"dmso|veh(icle)?|un(treated|stim(ulated)?|induced|infected)", re.IGNORECASE)


def _word(pattern: str) -> str:
    """A whole word, with the separators before it."""
    return rf"(?i)(?:^|(?<![-_. ])[-_. ]+)(?P<word>{pattern})(?![^-_. ])"


_DAY = r"(0[1-9]|1[0-2])[-_.]?[0-3]\d(_\d{2,3}(?=_))?"
"""A month and a day, and perhaps the number of the run on that day."""
_DATE = _word(
    rf"20[0-3]\d[-_.]?{_DAY}(\d{{6}})?|[0-3]\d[01]\d20\d\d|re-?(run|do|peat|inject(ion)?)"
    r"|\d\d?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\d{2,4}"
)
_IF_IN_ALL = (
    _word(rf"[a-z]{{0,2}}[0-3]\d(?=\d{{4}}|-\d\d-)-?{_DAY}"),
    # Bruker's place of the vial, injection and running number.
    _word(r"(S(lot)?\d-[A-Z]?\d+|[A-Z]{2}\d\d?)_\d\d?(_\d{3,})?"),
    # Proteome Discoverer's file, channel and type of sample, before the study's factors.
    _word(r"F\d+[-_. ]+(1[1-3]\d[NCD]*[-_. ]+)?(Sample|Control|Standard)(?=.)"),
    _word(r"(TMT)?1(2[6-9]|3[0-5])[NC]?"),
)
_MARK = r"(bio|biol|tech)?[-_. ]?(rep|repl|replicate)|[bt]r|bio|tech|inj|ip|ap|pd|exp|ech|[br]\dt"
_MARKED = _word(rf"(?<!^)({_MARK})\d\d?|((bio|tech)?rep(licate)?|run)[-_. ]?\d\d?|rep[-_. ]?[a-f]")
# These are also residues, as in KIN_S21, and so mark a replicate only if every name has one.
_BARELY_MARKED = _word(r"(r[-_. ]?|(?<!^)[sn])\d\d?")
_INJECTION = r"(?i)[-_. ]+(run|inj|tr|tech(rep)?)[-_. ]?\d+$"
_NUMBERED = _word(r"(?P<prefix>[a-z]*)(?P<number>\d+)")
_SERIES = (list("abcdefghijkl"), ["i", "ii", "iii", "iv", "v", "vi"], ["alpha", "beta", "gamma"])
_COUNTER = _word(rf"\d{{1,3}}|\d[a-c]|[a-hnrs]\d\d?|(?<!^)({'|'.join(map('|'.join, _SERIES))})")
_GLUED = r"(?i)(rep|(?<=[^\W\d_]|\+))(?P<word>\d[a-c]|\d\d?|(?-i:(?<=[A-Z])[a-f]))(?![^-_. ])"
_TREATMENT = (
    rf"(?i){BASELINE.pattern}|[-+]?(no|plus|minus)?(dox|tet|biotin)|treated|stim(ulated)?|induced"
    r"|ut|infected|starved|mg132|\d+(\.\d+)?(s|sec|min|h|hr|hrs|hpi|[nuµm]M|Gy)|(t|d|day)\d\d?"
)
_LEAST_CROSSED = 0.8
"""Without a telling word, this share of all baits × conditions must have been measured."""
_USUAL_STEP = 3
"""Running numbers rise by no more from run to run, with blanks between them."""


def baits_and_conditions(
    names: Sequence[str], genes: Collection[str]
) -> tuple[list[str], list[str]]:
    """For each run.

    >>> names = ["E701_KIN_dmso_1", "E702_KIN_drug_1", "E703_KIN_drug_2", "E704_GFP1", "E705_GFP2"]
    >>> baits_and_conditions(names, ())
    (['KIN', 'KIN', 'KIN', 'GFP', 'GFP'], ['dmso', 'drug', 'drug', '', ''])
    """
    baits = _without_shared_words(without_replicates(names, genes), genes)
    conditions = [""] * len(names)
    # A condition can have two words, such as a drug and a time.
    for _ in range(2):
        found = _conditions(list(dict.fromkeys(baits)), genes)
        for run, label in enumerate(baits):
            baits[run], word = found.get(label, (label, ""))
            conditions[run] = f"{word}_{conditions[run]}".strip("_")
    return baits, conditions


def without_replicates(names: Sequence[str], genes: Collection[str] = ()) -> list[str]:
    """Names that replicates share. N and C are the ends of a protein, and R273 is a mutation.

    >>> without_replicates(["A_IP04", "B bR01", "C_a", "C_b", "D_N", "D_C", "E_R273"])
    ['A', 'B', 'C', 'C', 'D_N', 'D_C', 'E_R273']
    """
    plain = _without_acquisition(names, genes)
    labels = [_without(_MARKED, label, genes) for label in plain]
    if all(re.search(_BARELY_MARKED, label) for label in labels):
        labels = [_without(_BARELY_MARKED, label, genes) for label in labels]
    shorter = _all_shorter(labels, genes)
    if not shorter or len(set(shorter)) == len(set(labels)):
        sizes = Counter(label for label, _ in set(zip(labels, names, strict=True)))
        is_alone = [a == b and sizes[a] == 1 for a, b in zip(labels, plain, strict=True)]
        choices = zip(labels, _without_counters(labels, genes, surely=False), is_alone, strict=True)
        shorter = [new if alone else old for old, new, alone in choices]
    labels = _all_shorter(shorter, genes) or shorter
    # A slip of case or separator splits no replicates, unless it is all that two names differ in.
    if len(set(map(_spelling, names))) < len(set(names)):
        return labels
    first: dict[str, str] = {}
    return [first.setdefault(_spelling(label), label) for label in labels]


def samples_of(names: Sequence[str], genes: Collection[str] = ()) -> list[str]:
    """Each run's sample, if the names count injections after replicates.

    >>> samples_of(["K_1_inj1", "K_1_inj2", "K_2_inj1", "G_1_inj1"]), samples_of(["K_run1"])
    (['K_1', 'K_1', 'K_2', 'G_1'], [])
    """
    if not all(re.search(_INJECTION, name) for name in names):
        return []
    samples = [re.sub(_INJECTION, "", name) for name in _without_acquisition(names, genes)]
    sets = set(without_replicates(names, genes))
    return samples if len(sets) < len(set(samples)) < len(names) else []


def _spelling(name: str) -> str:
    return re.sub(r"[-_. ]+", "_", name).casefold()


def _cut(name: str, start: int, end: int) -> str:
    return (name[:start] + name[end:] if start else name[end:].lstrip("-_. ")).rstrip("_. ") or name


def _matches(pattern: str, name: str, genes: Collection[str]) -> list[re.Match[str]]:
    """Those that lie in no gene's name."""
    words = [m.span() for m in re.finditer(r"[^_ ]+", name) if m[0].casefold() in genes]
    words += [m.span() for m in re.finditer(r"[^-_. ]+", name) if m[0].casefold() in genes]
    found = re.finditer(pattern, name)
    return [m for m in found if not any(start < m.end() <= end for start, end in words)]


def _without(pattern: str, name: str, genes: Collection[str]) -> str:
    for match in reversed(_matches(pattern, name, genes)):
        name = _cut(name, *match.span())
    return name


def _without_acquisition(names: Sequence[str], genes: Collection[str]) -> list[str]:
    """Dates, vials and running numbers would tell every run from every other."""
    labels = [re.sub(r"[(\[](\d+)[)\]]|[,:#]|\bn/a\b", r" \1 ", name) for name in names]
    labels = [_without(_DATE, " ".join(label.split()), genes) for label in labels]
    for pattern in _IF_IN_ALL:
        if all(re.search(pattern, label) for label in labels):
            labels = [_without(pattern, label, genes) for label in labels]
    for _ in range(3):
        labels = next(_without_a_serial(labels, genes), labels)
    return [label or name for label, name in zip(labels, names, strict=True)]


def _without_a_serial(labels: list[str], genes: Collection[str]) -> Iterator[list[str]]:
    """For each kind of numbered word that is a running number, the labels without it."""
    kinds: dict[tuple[str, bool], dict[int, re.Match[str]]] = defaultdict(dict)
    for run, label in enumerate(labels):
        for match in _matches(_NUMBERED, label, genes):
            # The wells of a plate are of one kind. A name can have a kind twice: first and last.
            prefix = re.sub("^[a-h]$", "a", match["prefix"].casefold())
            kinds[prefix, False].setdefault(run, match)
            kinds[prefix, True][run] = match
    for found in kinds.values():
        words = {match["word"] for match in found.values()}
        numbers = sorted({int(match["number"]) for match in found.values()})
        steps = sorted(b - a for a, b in pairwise(numbers))
        is_long = all(len(match["number"]) > 2 for match in found.values())
        # A pool can share its number, and a blank have none.
        runs_on = is_long and len(steps) > 1 and steps[len(steps) // 2] <= _USUAL_STEP
        is_unique = len(found) == len(labels) and 4 * len(words) >= 3 * len(labels)
        if is_unique or (runs_on and 2 * len(words) >= len(labels)):
            rest = [_cut(n, *found[r].span()) if r in found else n for r, n in enumerate(labels)]
            telling = rf"[^\W\d_]{{{2 - is_unique},}}"
            if rest != labels and len({tuple(re.findall(telling, name)) for name in rest}) > 1:
                yield rest


def _all_shorter(labels: list[str], genes: Collection[str]) -> list[str] | None:
    """A counter that every label has can go twice, but Mut1 and Mut2 beside WT are two baits."""
    shorter = _without_counters(labels, genes, surely=True)
    return shorter if all(map(str.__ne__, labels, shorter)) and len(set(shorter)) > 1 else None


def _without_counters(labels: list[str], genes: Collection[str], surely: bool) -> list[str]:
    """Each label loses the last of its counters that counts up among labels alike in all else.

    Failing that it loses a 1, or a number at its end. `surely` allows only what counts from 1.
    """
    options: dict[str, list[tuple[str, str, tuple[int, str]]]] = {}
    values = defaultdict(set)
    for label in dict.fromkeys(labels):
        found = _matches(_COUNTER, label, genes) + _matches(_GLUED, label, genes)
        options[label] = []
        for match in sorted(found, key=lambda m: (-m.end(), m.start()))[:8]:
            start, end = match.span()
            before = re.split(r"[-_. ]", label[: end - 1])[-1]
            # GRB21 is the first run of GRB2, and day1 is a condition if every label has a day.
            if before.casefold() in genes:
                start = end - 1
            elif surely and before.isalpha() and all(before in other for other in labels):
                continue
            rest, value = _cut(label, start, end), label[max(start, match.start("word")) : end]
            place = (len(_spelling(label[:start])), _spelling(rest))
            values[place].add(value.casefold())
            options[label].append((rest, value, place))

    def shorter(label: str) -> str:
        for rest, value, place in options[label]:
            if _counts_up(values[place], surely) and not (surely and value[0].isalpha()):
                return rest
        return (
            label if surely else _without(_word(r"(?<!^)(\d{1,3}$|0?1(?=[_ ]\D+$))"), label, genes)
        )

    return list(map(shorter, labels))


def _counts_up(values: Collection[str], from_one: bool) -> bool:
    """As 1, 2, 4 do, with a failed run, and the lysines 48 and 63 do not."""
    if all(map(str.isalpha, values)):
        return len(values) > 1 and any(values == set(s[: len(values)]) for s in _SERIES)
    numbers = [int(re.sub(r"\D", "", value) or -99) for value in values]
    if from_one:
        return min(numbers) == 1 and max(numbers) <= len(numbers) + 1
    return len(numbers) > 1 and max(numbers) - min(numbers) <= len(numbers)


def _words(name: str) -> list[str]:
    """A name in pieces that each start with their separator. Hyphens part words as a last resort.

    >>> _words("mt-MAFG + AG_1"), _words("KIN-dmso")
    (['mt-MAFG', ' + AG', '_1'], ['KIN', '-dmso'])
    """
    separator = r"[_ ]+(?:\+ )?|\.{2,}" if re.search("[_ ]", name) else r"-|\.(?!\d+\D)"
    starts = [0, *(m.start() for m in re.finditer(f"(?:{separator})+", name) if m.start())]
    return [name[start:end] for start, end in pairwise([*starts, len(name)])]


def _parted(label: str, end: int) -> tuple[str, str]:
    """A label without its first (0) or last (-1) word, and that word."""
    words = _words(label)
    cut = len(label) - len(words[-1]) if end else len(words[0])
    head, tail = label[:cut], re.sub(r"^(?:[_ ]+(?:\+ )?|[-.]+)", "", label[cut:])
    return (label, "") if not (head and tail) else (head, tail) if end else (tail, head)


def _names_gene(label: str, genes: Collection[str]) -> bool:
    return any(word in genes for word in re.split(r"[-_. ]", label.casefold()))


def _without_shared_words(labels: list[str], genes: Collection[str]) -> list[str]:
    """A first word stays unless a gene follows it, since it could be the bait's nickname."""
    for end in (-1, 0):
        while len(set(labels)) > 1:
            rests, words = zip(*(_parted(label, end) for label in labels), strict=True)
            is_shared = len(set(words)) == 1 and words[0] and not _names_gene(words[0], genes)
            is_extra = end or any(_names_gene(rest, genes) for rest in rests)
            if not (is_shared and is_extra) or is_usual_control(words[0]):
                break
            labels = list(rests)
    return labels


def _conditions(labels: list[str], genes: Collection[str]) -> dict[str, tuple[str, str]]:
    """The bait and the condition of those labels whose last word, or else first, is a condition."""
    for end in (-1, 0):
        variants: dict[str, dict[str, str]] = defaultdict(dict)
        for label in labels:
            bait, word = _parted(label, end)
            if word:
                variants[bait][word] = label
        # A first word that some names lack is more often a tag or a control than a condition.
        for label in variants.keys() & labels if end else ():
            variants[label]["none"] = label
        varied = {bait: found for bait, found in variants.items() if len(found) > 1}
        measured, kinds = sum(map(len, varied.values())), len(set().union(*varied.values()))
        if len(varied) < 2 or measured < _LEAST_CROSSED * max(len(varied) * kinds, len(labels)):
            varied = {
                b: f for b, f in varied.items() if any(re.fullmatch(_TREATMENT, c) for c in f)
            }
        words = set().union(*varied.values())
        # Beside a bait that is the control, "ctrl" means untreated.
        names_controls = any(map(is_usual_control, words)) > any(map(is_usual_control, varied))
        if words and not names_controls and not any(_names_gene(word, genes) for word in words):
            return {
                label: (bait, word)
                for bait, found in variants.items()
                for word, label in found.items()
                if word in words
            }
    return {}
