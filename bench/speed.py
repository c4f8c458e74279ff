"""Time waldo beside its Python peers, in turns, and write the figures as JSON. docs/performance.md has the method."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from measure import BENCH, WALDO, Row, cpu_seconds_so_far, new_home, run, serving, take_testdata
from mine_speed import mining
from peers import ROUNDS, ratio
from quality import make_scenes, score_scenes
from train_speed import time_to_accuracy, training


def fetching(options: argparse.Namespace, work: Path) -> Row:
    """img2dataset is handed a finished list, so waldo has read the captions before its turn."""
    photos = sorted((options.shared / "data/persons/images").iterdir())
    site = [str(BENCH.parent / "bin/bench-site"), f"-files={options.files}", *map(str, photos)]
    rounds = []
    with subprocess.Popen(site, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        commons, wikidata, *images = iter(server.stdout.readline, "\n")
        (work / "images.txt").write_text("".join(images))
        source = ["--all", "--no-limits", "--contact", "bench@example.org"]
        source += ["--commons-url", commons.strip(), "--wikidata-url", wikidata.strip()]
        peer = [options.img2dataset, work / "images.txt", "--output_format=webdataset", "--resize_mode=no"]
        peer += [f"--processes_count={len(os.sched_getaffinity(0))}", "--thread_count=8", "--user_agent_token=bench"]
        peer += [f"--number_sample_per_shard={options.files // 2}"]
        reading = run(WALDO, "mine", "site", *source, "--until", "captions").cpu_seconds
        for _ in range(ROUNDS):
            with new_home() as folder:
                run("cp", "--archive", work / "home", folder)
                spent = {"waldo": run(WALDO, "mine", "site", *source, "--until", "download").cpu_seconds}
                spent["waldo_with_captions"] = spent["waldo"] + reading
                assert run(WALDO, "status", "site", "--json").rows[0]["funnel"]["waiting"] == {"stored": options.files}
                for name, flags in ("img2dataset", []), ("img2dataset_unchecked", ["--disable_all_reencoding=True"]):
                    spent[name] = run(*peer, f"--output_folder={folder / name}", *flags).cpu_seconds
                    stored = sum(json.loads(p.read_text())["successes"] for p in (folder / name).glob("*_stats.json"))
                    assert stored == options.files
            rounds.append({side: round(options.files / seconds, 1) for side, seconds in spent.items()})
    return {
        "ratios": {"fetch_vs_img2dataset": ratio(rounds, "img2dataset")},
        "with_listing_and_captions": ratio(rounds, "img2dataset", "waldo_with_captions"),
        "against_no_decoding": ratio(rounds, "img2dataset_unchecked"),
        "images_a_cpu_second": rounds,
    }


def scaling(options: argparse.Namespace, work: Path) -> Row:
    """The servers and the first worker are held to one core, and the second worker to another."""
    count, cores = 120, sorted(os.sched_getaffinity(0))[:2]
    scenes = make_scenes(options.shared, work / "scenes", count, options.seed)
    rates, shares = [], []
    with new_home(), ExitStack() as running:
        servers = running.enter_context(serving("taskset", "-c", cores[0], WALDO, "up", "--queues", ""))
        workers = []
        for core in cores:
            workers.append(running.enter_context(serving("taskset", "-c", core, WALDO, "worker")))
            run(WALDO, "mine", f"warm{core}", "--folder", scenes, "--limit", 18)
            before = cpu_seconds_so_far(servers), sum(map(cpu_seconds_so_far, workers))
            done = run("taskset", "-c", cores[0], WALDO, "mine", f"timed{core}", "--folder", scenes)
            served = cpu_seconds_so_far(servers) - before[0]
            rates.append(count / done.seconds)
            shares.append(served / (served + sum(map(cpu_seconds_so_far, workers)) - before[1] + done.cpu_seconds))
    return {
        "photos_a_second": [round(rate, 2) for rate in rates],
        "two_workers_vs_one": round(rates[1] / rates[0], 2),
        "servers_share_of_cpu": round(max(shares), 3),
    }


def commands(options: argparse.Namespace, work: Path) -> Row:
    """Give the median seconds of short commands, with a model of BERT-base's size."""

    def timed(*arguments: object) -> float:
        return round(statistics.median(run(WALDO, *arguments).seconds for _ in range(5)), 3)

    photo = min((options.shared / "data/persons/images").iterdir())
    link = ["link", photo, "Anna Berg (left) talks with Peter Holm before the event.", "--model"]
    with new_home():
        run(WALDO, "sample", work / "sample")
        run(WALDO, "run", "sample", "--folder", work / "sample", "--steps", 1)
        run(WALDO, "export", "sample", "--format", "waldo", "--out", work / "export")
        run(WALDO, "train", "--from", work / "export", "--out", work / "model", "--steps", 1)
        seconds = {"link_folder": timed(*link, work / "model"), "link_starting_servers": timed(*link, "sample")}
        seconds["status_starting_servers"] = timed("status")
        with serving(WALDO, "up"):
            return seconds | {"link": timed(*link, "sample"), "status": timed("status")}


def memory(options: argparse.Namespace, work: Path) -> Row:
    """Give the peak of the process that mines, and the quality of its links."""
    scenes, figures = make_scenes(options.shared, work / "scenes", 5000, options.seed), {}
    for count in 500, 5000:
        with new_home():
            done = run(WALDO, "mine", "scenes", "--folder", scenes, "--limit", count)
            rows = {row["source"]: row for row in run(WALDO, "samples", "scenes", "--json").rows}
        speed = {"megabytes": round(done.peak_megabytes), "photos_a_second": round(count / done.seconds, 2)}
        figures[str(count)] = speed | score_scenes(rows, scenes)
    return figures


USUAL: list[Callable[[argparse.Namespace, Path], Row]] = [
    mining,
    training,
    time_to_accuracy,
    fetching,
    scaling,
    commands,
]


def main() -> None:
    parts = {part.__name__: part for part in [*USUAL, memory]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"some of {', '.join(parts)} (default: all but memory)")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--face-models", type=Path, required=True)
    parser.add_argument("--img2dataset", type=Path, required=True)
    parser.add_argument("--openvino", type=Path, required=True, help="a Python that has it")
    parser.add_argument("--training-peer", type=Path, required=True, help="an environment from peer_packages.txt")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--files", type=int, default=2000, help="to fetch")
    options = parser.parse_args()
    if unknown := set(options.only) - set(parts):
        parser.error(f"there is no part named {', '.join(unknown)}")
    options.shared = take_testdata()
    # img2dataset's imports would ask the network for news.
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    figures: Row = {"processor": processor[:1], "cores": len(os.sched_getaffinity(0)), "ratios": {}}
    for name in options.only or [part.__name__ for part in USUAL]:
        with new_home() as work:
            figures[name] = parts[name](options, work)
        print(name, json.dumps(figures[name]), file=sys.stderr, flush=True)
        figures["ratios"] |= figures[name].pop("ratios", {})
        options.out.write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
