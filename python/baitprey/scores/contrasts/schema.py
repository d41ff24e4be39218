"""The columns of a table of contrasts."""

from baitprey.model import Field, Schema
from baitprey.model.schema import BAIT_PREY
from baitprey.scores.rates import CUTOFF

CONTRASTS = Schema(
    "contrasts",
    ("Bait", "Contrast", "Prey"),
    (
        Field("Contrast", "What is compared: 'A vs B' is A over B.", "key"),
        *BAIT_PREY,
        Field(
            "Log2FoldChange",
            "log2 of A over B, less what the bait's amount and the controls explain. For a prey "
            "that one side never saw, it is taken against that side's detection limit.",
            "log2 fold",
        ),
        Field("SE", "The standard error of Log2FoldChange."),
        Field("PValue", "The two-sided p-value of no change.", "score", "low", unit="probability"),
        Field(
            "FDR",
            "The false discovery rate within this bait and contrast, for partners and other "
            "proteins apart.",
            "rate",
            cutoff=CUTOFF,
        ),
        Field(
            "IsPartner",
            "Whether the prey is a hit of the bait on either side. With no background to tell "
            "by, every prey is.",
        ),
        Field("IsChanged", "Whether the prey is a partner and its FDR is at most 5%.", "hit"),
    ),
)
