"""Time waldo's training beside its peers in PyTorch. docs/performance.md has the method."""

import argparse
import json
import re
import shutil
import statistics
import sys
from itertools import pairwise
from pathlib import Path

from measure import BENCH, WALDO, Row, run
from peers import ROUNDS, ratio

# The first steps fill caches, fault memory in and, in the tuned peer, compile.
WARM_UP = 2
# waldo validates six times in a run.
LEARNING_STEPS, VALIDATIONS = 180, 6


def write_release(options: argparse.Namespace, folder: Path, unscored: list[str]) -> Path:
    """Leave one sample in each split whose score is not wanted, since scoring takes as long as many steps."""
    run(sys.executable, options.shared / "tools/refcoco.py", folder, f"--seed={options.seed}")
    for split in unscored:
        path = folder / f"splits/{split}.json"
        path.write_text(json.dumps(dict([json.loads(path.read_text()).popitem()])))
    return folder


def train_waldo(release: Path, preset: str, steps: int, seed: int) -> list[Row]:
    """Give a row for each step, as the peers do."""
    out = release.parent / "model"
    flags = ["--preset", preset, "--head=guided", "--without=visual", "--steps", steps, "--seed", seed, "--verbose"]
    log = run(WALDO, "train", "--from", release, "--out", out, *flags).stderr
    record = json.loads((out / "config.json").read_text())
    shutil.rmtree(out)
    rows: list[Row] = [
        {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", line)}
        | {"precision": record["precisions"][0]}
        for line in re.findall(r"msg=trained (.*)", log)
    ]
    for point in record["curve"]:
        if point["accuracy"] is not None:
            rows[point["step"] - 1]["accuracy"] = point["accuracy"]
    return rows


def train_stock(release: Path, *flags: object) -> list[Row]:
    return run(sys.executable, BENCH / "peer_train.py", release, *flags).rows


def train_tuned(environment: Path, release: Path, *flags: object) -> list[Row]:
    # conda-forge's PyTorch does not link the code that it compiles to SLEEF. Unless that is loaded already, the
    # compiler finds that it cannot use vectors, and silently writes scalar loops.
    libraries = f"{environment}/lib/libtcmalloc_minimal.so:{environment}/lib/libsleef.so"
    settings = [f"LD_PRELOAD={libraries}", "TCMALLOC_RELEASE_RATE=0", "THP_MEM_ALLOC_ENABLE=1"]
    script = [environment / "bin/python", "-B", BENCH / "peer_train.py"]
    return run("env", *settings, *script, release, "--tuned", "--compile", *flags).rows


def tokens_a_second(steps: list[Row]) -> float:
    return float(statistics.median(step["tokens"] / step["seconds"] for step in steps[WARM_UP:]))


def training(options: argparse.Namespace, work: Path) -> Row:
    """Give the samples a second of the base preset. The stock peer is far behind, and runs once."""
    release = write_release(options, work / "refcoco", unscored=["val", "test"])
    sides = {"stock": train_stock(release, "--steps", WARM_UP + 3)}
    rounds = []
    for seed in range(ROUNDS):
        sides["waldo"] = train_waldo(release, "base", WARM_UP + 12, seed)
        sides["tuned"] = train_tuned(options.training_peer, release, "--steps", WARM_UP + 8, "--seed", seed)
        # A few batches of one length each are no fair draw, so every side's pace is taken at the mean length.
        length = sum(step["tokens"] for step in sides["waldo"]) / sum(step["samples"] for step in sides["waldo"])
        rounds.append({side: round(tokens_a_second(steps) / length, 1) for side, steps in sides.items()})
    return {
        "ratios": {f"train_vs_{peer}": ratio(rounds, peer) for peer in ("stock", "tuned")},
        "precision": {side: steps[0]["precision"] for side, steps in sides.items()},
        "samples_a_second": rounds,
    }


def accuracies(steps: list[Row]) -> list[float]:
    return [step["accuracy"] for step in steps if "accuracy" in step]


def seconds_to_reach(target: float, steps: list[Row]) -> float:
    """Count training alone, at its steady pace, and draw a line between the two validations around the target."""
    validations = [step for step in steps if "accuracy" in step]
    needed = validations[0]["step"]
    if validations[0]["accuracy"] < target:
        before, after = next(pair for pair in pairwise(validations) if pair[1]["accuracy"] >= target)
        share = (target - before["accuracy"]) / (after["accuracy"] - before["accuracy"])
        needed = before["step"] + share * (after["step"] - before["step"])
    return float(needed * statistics.mean(step["tokens"] for step in steps) / tokens_a_second(steps))


def time_to_accuracy(options: argparse.Namespace, work: Path) -> Row:
    """Time the small preset to the highest validation accuracy that every seed of both sides reaches."""
    release = write_release(options, work / "refcoco", unscored=["test"])
    flags = ["--preset=small", "--steps", LEARNING_STEPS, "--validate-every", LEARNING_STEPS // VALIDATIONS]
    runs: dict[str, list[list[Row]]] = {"waldo": [], "tuned": []}
    for seed in range(ROUNDS):
        runs["waldo"].append(train_waldo(release, "small", LEARNING_STEPS, seed))
        runs["tuned"].append(train_tuned(options.training_peer, release, *flags, "--seed", seed))
    target = min(max(accuracies(steps)) for seeds in runs.values() for steps in seeds)
    seconds = {side: [round(seconds_to_reach(target, steps), 1) for steps in seeds] for side, seeds in runs.items()}
    return {
        "ratios": {"time_to_accuracy_vs_tuned": round(sum(seconds["tuned"]) / sum(seconds["waldo"]), 2)},
        "precision": {side: seeds[0][0]["precision"] for side, seeds in runs.items()},
        "accuracy": round(target, 3),
        "seconds": seconds,
        "tokens_a_second": {side: [round(tokens_a_second(steps)) for steps in seeds] for side, seeds in runs.items()},
        "curves": {
            side: [[round(value, 3) for value in accuracies(steps)] for steps in seeds] for side, seeds in runs.items()
        },
    }
