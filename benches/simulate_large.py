"""Writes a synthetic study the size and shape of the Drosophila map DPiM, as a SAINT triple.

    simulate_large.py OUT_DIR [--scale 1] [--seed 0]

DPiM has 3,485 runs, 4,927 proteins and 438,557 non-zero counts, 94% of them below 20 and
nearly half 1 or 2; this gives about 454,000, 93% and 62%. --scale multiplies runs and
proteins. Needs numpy only.
"""

import argparse
from pathlib import Path

import numpy as np

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("out", type=Path)
parser.add_argument("--scale", type=float, default=1.0)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

rng = np.random.default_rng(args.seed)
runs, proteins, controls = round(3485 * args.scale), round(4927 * args.scale), 20
stickiness = 3e7 / (np.arange(proteins) + 200.0) ** 2.9 * rng.lognormal(0, 0.3, proteins)
abundance = rng.lognormal(1.2, 0.9, proteins)
order = rng.permutation(proteins)
cuts = np.cumsum(2 + rng.geometric(0.2, proteins))
complexes = np.split(order, cuts[cuts < proteins * 0.6])[:-1]
partners = {int(member): members for members in complexes for member in members}
baits = rng.permutation(proteins)[: round(runs * 0.95)]
baits = np.concatenate([baits, rng.choice(baits, runs - len(baits))])

args.out.mkdir(parents=True, exist_ok=True)
with (args.out / "inter.dat").open("w") as inter, (args.out / "bait.dat").open("w") as design:
    for run in range(runs + controls):
        mean = stickiness * rng.lognormal(0, 0.6) * rng.gamma(0.07, 14.0, proteins)
        name = "CTRL"
        if run < runs:
            bait = int(baits[run])
            name = f"G{bait}"
            members = partners.get(bait, np.array([bait]))
            mean[members] += abundance[members] * rng.gamma(2.0, 0.5, len(members))
            mean[bait] += rng.lognormal(3, 0.9)
        counts = rng.poisson(mean)
        design.write(f"R{run}\t{name}\t{'T' if run < runs else 'C'}\n")
        inter.writelines(f"R{run}\t{name}\tG{i}\t{counts[i]}\n" for i in np.flatnonzero(counts))
lengths = rng.lognormal(6.1, 0.6, proteins).astype(int) + 50
(args.out / "prey.dat").write_text("".join(f"G{i}\t{n}\tG{i}\n" for i, n in enumerate(lengths)))
groups = "".join(f"C{i}\t{' '.join(f'G{m}' for m in c)}\n" for i, c in enumerate(complexes))
(args.out / "prior.txt").write_text("group\tmembers\n" + groups)
