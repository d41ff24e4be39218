"""What people call their columns. Each list is in order of preference, spelled by `key`."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

SAINT_FILES = ("inter.dat", "prey.dat", "bait.dat")

_NO_PART_OF_A_KEY = re.compile(r" [(\[]\w{1,4}[)\]]$|[\W_]")


@lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """A name without case, punctuation or a unit.

    >>> key("MS/MS count") == key("MS.MS.Count"), key("Length (aa)")
    (True, 'length')
    """
    return _NO_PART_OF_A_KEY.sub("", name).casefold()


def find(header: Sequence[str], names: Iterable[str]) -> list[int]:
    """The positions of the columns that have one of the names, the preferred first."""
    rank = {name: rank for rank, name in enumerate(dict.fromkeys(names))}
    keys = enumerate(map(key, header))
    return [at for _, at in sorted((rank[name], at) for at, name in keys if name in rank)]


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


RUN = words("""
    run runs runname runid ip ipname ipid apname ap apid purification purificationname pulldown
    rfilename rawfile rawfilename filename file relativepath path column sample samples samplename
    biologicalsamplename sampleid experimentname experimentid expid experiment name id
""")
REPLICATE = words("replicate rep bioreplicate biologicalreplicate rreplicate")
BAIT = words("bait baits baitname")
CONDITION = words("condition rcondition samplegroup groupingvar groups group treatment target")
BAIT_PROTEIN = words("""
    gene baitgene baitgenename baitprotein baitid baituniprot baitaccession genename genesymbol
""")
ROLE = words("""
    type tc ct tcflag role testcontrol controltest testorcontrol torc flag runtype sampletype
    baittype indicator class status
""")
CONTROL = words("control iscontrol ctrl isctrl controls negativecontrol")
TEST = words("istest test isbait")
CONTROL_GROUP = words("controlgroup group")
SAMPLE = words("sample")

PROTEIN = words("""
    prey preys preyid preyname preyprotein preyaccession protid proteinid majorityproteinids
    proteingroup proteingroups proteinids pgproteingroups pgproteinaccessions msuniprotac
    accession accessionnumber accessions proteinaccession proteinaccessionnumbers
    uniprot uniprotid uniprotac uniprotaccession protein proteins
""")
GENE = words("""
    preygene preygenename gene genes genename genenames genesymbol symbol pggenes geneid
    alternateid
""")
DESCRIPTION = words("""
    description proteindescription preydescription firstproteindescription pgproteindescriptions
    proteinnames proteinname
""")
LENGTH = words("""
    length preylength proteinlength sequencelength preysequencelength protlen seqlength len aas
""")
COUNTS = words("""
    spectralcount spectralcounts count counts spc spec spectra speccount speccounts msmscount psm
    psms totalspectralcount totalspectrumcount totalspectra peptidecount msnumuniquepeptide
""")
INTENSITIES = words("intensity intensities area int pgquantity pgms2quantity pgms1quantity")
LOG2 = words("pglog2quantity log2quantity log2intensity log2intensities log2abundance")
LFQ = words("lfq lfqintensity maxlfq maxlfqintensity pgmaxlfq")
IBAQ = words("ibaq pgibaq")
NOTES = words("note notes comment comments remark remarks description")
VALUE = words("""
    value values quantity quant abundance proteinabundance logintensities logintensity
    transformedintensity medpolish
""")

IDENTIFIERS = frozenset(PROTEIN + GENE + RUN)
"""The columns that name a table's rows."""
