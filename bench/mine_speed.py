"""Time mining beside its two peers. docs/performance.md has the method."""

import argparse
import json
import random
import re
import socket
import statistics
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from huggingface_hub import hf_hub_download, snapshot_download

from measure import BENCH, WALDO, Row, cpu_seconds_so_far, new_home, read_lines, run, serving
from peers import PEERS, ROUNDS, TUNED_MEMORY, ratio
from quality import captioned_links

REAL_PHOTOS = ["captioned", "archive"]


def table(folder: Path, name: str) -> list[Row]:
    return [row | {"path": folder / row["file_name"]} for row in read_lines(folder / f"{name}.jsonl")]


def write_source(folder: Path, photos: list[Row], portraits: list[Row]) -> Path:
    for name, rows in ("metadata", photos), ("portraits", portraits):
        for row in rows:
            (folder / row["file_name"]).parent.mkdir(parents=True, exist_ok=True)
            (folder / row["file_name"]).write_bytes(row["path"].read_bytes())
        lines = (json.dumps({key: value for key, value in row.items() if key != "path"}) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text("".join(lines))
    return folder


def write_warm_up(options: argparse.Namespace, folder: Path) -> Path:
    """Other photos of many shapes, so that neither side is timed while it loads models or compiles kernels."""
    random_paths = random.Random(options.seed).sample(sorted((options.shared / "data/persons/images").iterdir()), 32)
    caption = "Anna Berg talks with Peter Holm before the event."
    photos = [{"file_name": path.name, "path": path, "caption": caption} for path in random_paths]
    portrait = min((options.shared / "data/faces/lfw").glob("**/*.jpg"))
    return write_source(folder, photos, [{"file_name": "portrait.jpg", "path": portrait, "name": "Anna Berg"}])


def gather_models(shared: Path, folder: Path) -> Path:
    """One folder of weights serves waldo and the tuned peer. The face models are test copies of the hub's."""
    run(sys.executable, shared / "tools/face_models.py", folder)
    for name in "dslim/bert-base-NER", "facebook/detr-resnet-50":
        hf_hub_download(name, "config.json")
        (folder / name).parent.mkdir()
        (folder / name).symlink_to(snapshot_download(name, allow_patterns=["model.safetensors", "vocab.txt"]))
    return folder


def mine_with_waldo(source: Path, warm_up: Path, models: Path) -> Row:
    """Time one command from start to exit, in a new home whose servers and worker are up."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def seconds_in_models() -> dict[str, float]:
        metrics = build_opener(ProxyHandler({})).open(f"http://{address}/metrics").read().decode()
        return {k: float(v) for k, v in re.findall(r'waldo_model_seconds_sum{stage="(\w+)"} (\S+)', metrics)}

    with new_home(), serving(WALDO, "up", "--monitor", address, "--models", models) as worker:
        run(WALDO, "mine", "warm", "--folder", warm_up, "--models", models)
        before, cpu_before = seconds_in_models(), cpu_seconds_so_far(worker)
        done = run(WALDO, "mine", "photos", "--folder", source, "--models", models)
        held = {stage: seconds - before.get(stage, 0) for stage, seconds in seconds_in_models().items()}
        held["all_cpu"] = cpu_seconds_so_far(worker) - cpu_before + done.cpu_seconds
        rows = run(WALDO, "samples", "photos", "--json").rows
        precision = re.findall(r"precision +(.*)", run(WALDO, "doctor").stdout)[0]
    return {"seconds": done.seconds, "rows": rows, "held": held, "precision": precision}


def mining(options: argparse.Namespace, work: Path) -> Row:
    """Each round, waldo and the tuned peer mine every real photo, and the stock peer another sixth of them."""
    folders = [options.shared / "data" / name for name in REAL_PHOTOS]
    photos = [row for folder in folders for row in table(folder, "metadata")]
    portraits = list({row["name"]: row for folder in folders for row in table(folder, "portraits")}.values())
    source, warm_up = write_source(work / "source", photos, portraits), write_warm_up(options, work / "warm")
    models = gather_models(options.shared, work / "models")
    tuned_peer = ["env", *TUNED_MEMORY, "OMP_NUM_THREADS=1", options.openvino, BENCH / "peer_openvino.py", source]
    rounds, held = [], []
    for turn in range(ROUNDS):
        ours = mine_with_waldo(source, warm_up, models)
        *rows, tuned = run(*tuned_peer, "--warm", warm_up, "--models", models, "--out", work).rows
        tuned["rows"] = rows
        sixth = write_source(work / f"sixth{turn}", photos[turn :: 2 * ROUNDS], portraits)
        stock_peer = [sys.executable, BENCH / "peer_mine.py", sixth, "--face-models", options.face_models]
        *rows, stock = run(*stock_peer, "--out", work).rows
        stock["rows"] = rows
        sides = {"waldo": ours, "tuned": tuned, "stock": stock}
        rounds.append({side: round(len(done["rows"]) / done["seconds"], 2) for side, done in sides.items()})
        held.append(ours["held"])
    found = {side: {row["source"]: row for row in sides[side]["rows"]} for side in ("waldo", "tuned")}
    return {
        "ratios": {f"mine_vs_{peer}": ratio(rounds, peer) for peer in PEERS},
        "precision": {"waldo": ours["precision"], "tuned": tuned["precision"], "stock": "f32"},
        "photos_a_second": rounds,
        "core_milliseconds_a_photo": {
            stage: round(1000 * statistics.median(one[stage] for one in held) / len(photos), 1) for stage in held[0]
        },
        "dropped_before_the_detector": sum(r["dropped"] not in (None, "no_people") for r in found["waldo"].values()),
        "links": {side: {f.name: captioned_links(rows, f, {}) for f in folders} for side, rows in found.items()},
    }
