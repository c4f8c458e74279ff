"""Score the built-in model and the small preset on data with known answers. docs/linking.md has the figures."""

import argparse
import itertools
import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import WALDO, Row, run, take_testdata

WORDINGS = Path(__file__).parent.parent / "internal/caption/testdata/wordings.json"


def train(data: Path, out: Path, *flags: str) -> Row:
    """Train the small preset, and give its report on the test split."""
    run(WALDO, "train", "--from", data, "--out", out, "--preset", "small", *flags)
    report: Row = json.loads((out / "scores.json").read_text())["test"]
    return report


def summary(reports: list[Row], method: str) -> Row:
    accuracies = [round(100 * report["methods"][method]["accuracy"], 1) for report in reports]
    right, given = (sum(report["confident"][method][count] for report in reports) for count in ("right", "answers"))
    return {
        "mean": round(statistics.mean(accuracies), 1),
        "seeds": accuracies,
        "links": [report["links"] for report in reports],
        "right_when_given_90": f"{right} of {given}",
    }


def seeds(shared: Path, work: Path, tool: str, numbers: list[int], variants: dict[str, list[str]]) -> Iterator[Row]:
    reports: dict[str, list[Row]] = {name: [] for name in variants}
    for seed in numbers:
        data = work / f"{tool}-{seed}"
        if not data.exists():
            run(sys.executable, shared / f"tools/{tool}.py", data, f"--seed={seed}")
        for name, flags in variants.items():
            reports[name].append(train(data, work / f"{tool}-{seed}-{name}", *flags))
    yield {"data": tool, "model": "builtin", **summary(reports["small"], "builtin")}
    for name in variants:
        yield {"data": tool, "model": name, **summary(reports[name], "model")}


def stated_order(shared: Path, work: Path, model: str | Path) -> Row:
    """Caption each photo of known order with wordings of position, in turn, and count the pairs that come out in it."""
    archive, wordings = shared / "data/archive", json.loads(WORDINGS.read_text())
    unused = {count: itertools.cycle([w["wording"] for w in wordings if w["people"] == count]) for count in range(20)}
    rows, orders = [], []
    for truth in map(json.loads, (archive / "truth.jsonl").read_text().splitlines()):
        order = truth.get("order", [])
        for wording in itertools.islice(unused[len(order)], 1):
            rows.append({"file_name": str(archive / truth["file_name"]), "caption": wording.format("", *order)})
            orders.append(sorted(range(len(order)), key=lambda k: wording.index(f"{{{k + 1}}}")))
    table = work / "wordings.jsonl"
    table.write_text("".join(json.dumps(row) + "\n" for row in rows))
    answers = run(WALDO, "link", "--table", table, "--image-root", archive, "--model", model).rows
    in_order = pairs = 0
    for answer, places in zip(answers, orders, strict=True):
        # A name without a box, or a caption whose names were misread, counts against every pair that it is in.
        people = answer.get("people", [])
        boxes = [p["box"] for p in people] if len(people) == len(places) else [None] * len(places)
        across = {
            place: answer["boxes"][box][0] + answer["boxes"][box][2]
            for place, box in zip(places, boxes, strict=True)
            if box is not None
        }
        for left, right in itertools.combinations(range(len(places)), 2):
            pairs += 1
            in_order += left in across and right in across and across[left] < across[right]
    return {"data": "archive", "model": Path(model).name, "captions": len(rows), "pairs": pairs, "in_order": in_order}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=["refcoco", "flickr", "archive"], help="archive needs flickr")
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22, 23])
    parser.add_argument("--work", type=Path, help="keep the data and the models here")
    options, shared = parser.parse_args(), take_testdata()
    with tempfile.TemporaryDirectory() as temporary:
        work = options.work or Path(temporary)
        models: list[str | Path] = ["builtin", work / f"flickr-{options.seeds[0]}-small"]
        measurements = {
            "refcoco": seeds(shared, work, "refcoco", options.seeds, {"small": []}),
            "flickr": seeds(shared, work, "flickr", options.seeds, {"small": [], "blind": ["--without", "visual"]}),
            "archive": (stated_order(shared, work, model) for model in models),
        }
        for name in options.only:
            for result in measurements[name]:
                print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
