"""Made-up tables in the layouts of search programs, each with about their usual other columns."""

import numpy as np
import pandas as pd

PRECURSORS_A_PROTEIN = 10
DIANN_COLUMNS = (
    *("Run", "Channel", "Protein.Group", "Protein.Names", "Genes", "PG.MaxLFQ", "Decoy"),
    *("Q.Value", "Global.Q.Value", "PG.Q.Value", "Global.PG.Q.Value", "Channel.Q.Value"),
    *("Lib.Q.Value", "Lib.PG.Q.Value"),
)
"""What baitprey needs of a main report."""


def protein_names(count):
    numbers = np.arange(count).astype(str).astype(object)
    ids, genes = "Q" + numbers + "X1", "GENE" + numbers
    entries = "E" + numbers + "_HUMAN"
    described = "Made-up protein " + numbers + ", mitochondrial"
    fields = " OS=Homo sapiens OX=9606 GN=" + genes + " PE=1 SV=2"
    return ids, genes, entries, described, described + fields


def wide_tables(proteins=8000, runs=96):
    """For each layout the text of its table."""
    rng = np.random.default_rng(0)
    ids, genes, entries, described, headers = protein_names(proteins)
    samples = [f"IP{run // 3}_{run % 3 + 1}" for run in range(runs)]

    def each(pattern, names=samples, form=lambda values: values.round(1)):
        values = rng.lognormal(16, 2, (len(names), proteins))
        values *= rng.random(values.shape) < 0.7
        return {pattern.format(name): form(row) for name, row in zip(names, values, strict=True)}

    def counts(values):
        return (values**0.2 / 4).astype(int)

    def logarithms(values):
        return np.log2(np.where(values > 0, values, np.nan)).round(6)

    maxquant = {
        "Majority protein IDs": ids,
        "Protein names": described,
        "Gene names": genes,
        "Fasta headers": "sp|" + ids + "|" + entries + " " + headers,
        "Reverse": "",
    }
    channels = [f"{run % 16 + 1} plex{run // 16}" for run in range(runs)]
    labelled = [f"{'LH'[run % 2]} IP{run // 2}" for run in range(runs)]
    files = [f"F{run + 1}: Sample" for run in range(runs)]
    tables = {
        "MaxQuant": maxquant | each("Intensity {}") | each("MS/MS count {}", form=counts),
        "MaxQuant TMT": maxquant
        | each("Reporter intensity corrected {}", channels)
        | each("Reporter intensity {}", channels),
        "MaxQuant SILAC": maxquant | each("Intensity {}", ["L", "H", *labelled]),
        "Perseus": each("LFQ intensity {}") | {f"T: {h}": cells for h, cells in maxquant.items()},
        "FragPipe TMT": {"Index": genes, "NumberPSM": 9, "ProteinID": ids, "MaxPepProb": 1}
        | each("{}", form=logarithms),
        "Proteome Discoverer": {"Master": "Master Protein", "Accession": ids}
        | {"Description": headers}
        | each("Abundances (Normalized): {}", files)
        | each("Abundance: {}", files),
        "Scaffold": {"#": np.arange(proteins) + 1, f"Identified Proteins ({proteins})": headers}
        | {"Accession Number": entries}
        | each("{}", form=counts),
    }
    for name, columns in tables.items():
        settings = "\tSetting: unknown\n" * 200 if name == "Scaffold" else ""
        yield name, settings + pd.DataFrame(columns).to_csv(sep="\t", index=False)


def diann_runs(rows, proteins=8000):
    """A main report of DIA-NN 2, run after run, with its precursors in alphabetical order."""
    import pyarrow as pa

    rng = np.random.default_rng(0)
    ids, genes, entries, *_ = (pa.array(texts) for texts in protein_names(proteins))
    owner = rng.integers(0, proteins, proteins * PRECURSORS_A_PROTEIN)
    sequences = pa.array([f"PEPTIDE{number:07}K2" for number in range(len(owner))])
    size, run = int(0.7 * len(owner)), 0
    while rows > 0:
        seen = np.sort(rng.choice(len(owner), min(size, rows), replace=False))
        protein = owner[seen]

        def singles(scale, count):
            return rng.exponential(scale, count).astype(np.float32)

        columns = {
            "Run.Index": np.full(len(seen), run),
            "Run": pa.repeat(f"20270101_astral_IP{run // 3}_{run % 3 + 1}", len(seen)),
            "Channel": pa.repeat("", len(seen)),
            "Precursor.Id": sequences.take(seen),
            "Decoy": np.zeros(len(seen), np.int64),
            "Protein.Group": ids.take(protein),
            "Protein.Names": entries.take(protein),
            "Genes": genes.take(protein),
            "Precursor.Quantity": singles(1e5, len(seen)),
            "PG.MaxLFQ": singles(1e6, proteins)[protein],
            "Q.Value": singles(0.003, len(seen)),
            "Global.Q.Value": singles(0.001, len(seen)),
            "Channel.Q.Value": np.zeros(len(seen), np.float32),
            "PG.Q.Value": singles(0.01, proteins)[protein],
            "Global.PG.Q.Value": singles(0.001, proteins)[protein],
            "Lib.Q.Value": singles(0.001, len(seen)),
            "Lib.PG.Q.Value": singles(0.001, proteins)[protein],
        }
        yield pa.table(columns)
        rows, run = rows - len(seen), run + 1


def write_diann(path, rows):
    """As Parquet with a group of rows for each run, or else as text."""
    from pyarrow import csv, parquet

    schema = next(diann_runs(1)).schema
    options = csv.WriteOptions(delimiter="\t", quoting_style="none", quoting_header="none")
    with (
        parquet.ParquetWriter(path, schema)
        if path.suffix == ".parquet"
        else csv.CSVWriter(path, schema, write_options=options)
    ) as writer:
        for table in diann_runs(rows):
            writer.write_table(table)
