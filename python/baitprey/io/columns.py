"""What people call their columns. Each list is in order of preference, spelled by `key`."""

from __future__ import annotations

from baitprey.io.text.headers import find as find
from baitprey.io.text.headers import key as key

SAINT_FILES = ("inter.dat", "prey.dat", "bait.dat")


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
INTENSITIES = words("intensity intensities area int pgquantity pgms2quantity")
LFQ = words("lfq lfqintensity maxlfq maxlfqintensity pgmaxlfq")
IBAQ = words("ibaq pgibaq")
NOTES = words("note notes comment comments remark remarks description")
VALUE = words("value values quantity quant abundance")

IDENTIFIERS = frozenset(PROTEIN + GENE + RUN)
"""The columns that name a table's rows."""
