"""Time waldo's training beside its peers in PyTorch. docs/performance.md has the method."""

import argparse
import re
import statistics
import sys
from datetime import datetime
from pathlib import Path

from measure import WALDO, Row, new_home, run
from peers import PEERS, ROUNDS, ratio, run_peer

STEPS = 20


def pace(steps: list[Row], amount: str) -> float:
    """Leave out the first step, which waits for the model and the data."""
    return float(sum(step[amount] for step in steps[1:]) / (steps[-1]["time"] - steps[0]["time"]))


def training(options: argparse.Namespace, work: Path) -> Row:
    """The first round trains for long enough to compare accuracy; the others only add timings."""
    release = work / "refcoco"
    run(sys.executable, options.shared / "tools/refcoco.py", release, f"--seed={options.seed}")
    rounds, accuracy = [], {}
    with new_home():
        run(WALDO, "import", "people", release)
        for turn, steps in enumerate([STEPS] + [3] * (ROUNDS - 1)):
            length = ["--steps", steps, "--seed", turn]
            log = run(
                WALDO, "train", "people", "--head=guided", "--int8", "--without=visual", "--verbose", *length
            ).stderr
            ours = [
                {"time": datetime.fromisoformat(time).timestamp(), "samples": int(samples), "tokens": int(tokens)}
                for time, samples, tokens in re.findall(r"time=(\S+) .*msg=trained .*samples=(\d+) tokens=(\d+)", log)
            ]
            size = round(statistics.mean(step["samples"] for step in ours))
            rates = {"waldo": pace(ours, "samples")}
            if turn == 0:
                report = run(WALDO, "eval", "people", "--split", "val", "--json").rows[0]
                accuracy = {"links": report["links"], "waldo": report["methods"]["model"]}
            for peer in PEERS:
                flags = ["--samples", size, *length] + ["--validate"] * (turn == 0)
                rows = run_peer(peer, "peer_train.py", release, *flags).rows
                if turn == 0:
                    accuracy[peer] = rows.pop()
                # A few batches of one length each are no fair draw, so their pace is taken at the mean length.
                rates[peer] = pace(rows, "tokens") * pace(ours, "samples") / pace(ours, "tokens")
            rounds.append({side: round(rate, 2) for side, rate in rates.items()})
    return {
        "ratios": {f"train_vs_{peer}": ratio(rounds, peer) for peer in PEERS},
        "samples_a_second": rounds,
        "validation": {"steps": STEPS, **accuracy},
    }
