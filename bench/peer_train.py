"""Train waldo's base preset, without box features, in PyTorch. Prints a JSON line a step, then the accuracy."""

import argparse
import dataclasses
import json
import random
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoTokenizer, BertModel, PreTrainedTokenizerBase

from linker import NOBODY, Linker, Sample, collate

BERT, NAME_TOKEN = "google-bert/bert-base-cased", 104
RATE, FRESH_PACE, BOX_NOISE = 5e-5, 10, 0.08


def read_sample(folder: Path, tokenizer: PreTrainedTokenizerBase) -> Sample:
    text = (folder / "caption.txt").read_text()
    people = json.loads((folder / "coreferences.json").read_text())
    token_owners = [person for _, person in sorted((span, i) for i, spans in enumerate(people) for span in spans)]
    tokens, owners = [tokenizer.cls_token_id], [NOBODY]
    for words, person in zip(text.split("[NAME]"), [*token_owners, NOBODY], strict=True):
        ids = tokenizer.encode(words, add_special_tokens=False)
        tokens += [*ids, tokenizer.sep_token_id if person == NOBODY else NAME_TOKEN]
        owners += [NOBODY] * len(ids) + [person]
    boxes = [detection["bbox"] for detection in json.loads((folder / "detections.json").read_text())]
    return Sample(tokens, owners, boxes, json.loads((folder / "ground_truth.json").read_text()))


def jittered(sample: Sample) -> Sample:
    boxes = [[b[i] + random.gauss(0, BOX_NOISE * (b[i % 2 + 2] - b[i % 2])) for i in range(4)] for b in sample.boxes]
    return dataclasses.replace(sample, boxes=boxes)


def length(sample: Sample) -> int:
    return len(sample.tokens) + len(sample.boxes)


def batches(samples: list[Sample], size: int, bucketed: bool) -> Iterator[list[Sample]]:
    while True:
        random.shuffle(samples)
        if bucketed:
            samples.sort(key=length)
        whole = [samples[i : i + size] for i in range(0, len(samples) - size + 1, size)]
        yield from random.sample(whole, len(whole))


def compete(links: Tensor, pictured: Tensor) -> Tensor:
    """Lower a name's odds of a box by the chance that another name is in it, as waldo does."""
    odds, free = links.softmax(2) * pictured, torch.ones_like(links)
    for _ in range(5):
        claims = odds / ((1 - pictured).clamp(min=1e-3) + (odds * free).sum(2, keepdim=True) - odds * free)
        free = 1 / (1 + claims.sum(1, keepdim=True) - claims)
    return links + free.log()


def accuracy(model: Linker, samples: list[Sample]) -> float:
    """Score each name's likeliest box."""
    samples, right = sorted(samples, key=length), 0
    with torch.inference_mode():
        for i in range(0, len(samples), 48):
            batch = collate(samples[i : i + 48], guided=True)
            links, _, pictured = model.eval().score(batch)
            assert pictured is not None
            odds = compete(links.double(), pictured[..., None].sigmoid() * batch["pairs"][..., :1])
            right += int(batch["truth"].take_along_dim(odds.argmax(2, keepdim=True), 2).sum())
    return right / sum(len(sample.links) for sample in samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a dataset in the authors' layout")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--samples", type=int, required=True, help="in each step")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--validate", action="store_true")
    options = parser.parse_args()
    random.seed(options.seed)
    torch.manual_seed(options.seed)

    tokenizer = AutoTokenizer.from_pretrained(BERT)  # type: ignore[no-untyped-call]
    ids = (options.release / "splits/train.txt").read_text().split()
    samples = [read_sample(options.release / "data" / i, tokenizer) for i in ids]
    model = Linker(BertModel.from_pretrained(BERT, add_pooling_layer=False), guided=True, visual=False).train()
    if options.compile:
        model.encoder.compile(dynamic=True)
    groups = [
        {
            "params": [p],
            "lr": RATE * (1 if name.startswith(("embeddings.", "encoder.")) else FRESH_PACE),
            "weight_decay": 0.01 * (p.dim() > 1),
        }
        for name, p in model.named_parameters()
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=options.tuned or None)
    warmup = max(0.1 * options.steps, 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / warmup, (options.steps - done) / (options.steps + 1 - warmup))
    )
    # Without the instructions for it, bfloat16 is many times slower than float32.
    mixed = options.tuned and torch.cpu._is_avx512_bf16_supported()
    for _, chosen in zip(range(options.steps), batches(samples, options.samples, options.tuned), strict=False):
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            loss = torch.stack(list(model(collate([jittered(s) for s in chosen], guided=True))[1].values())).sum()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5, foreach=options.tuned or None)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        step = {"time": time.time(), "samples": len(chosen), "tokens": sum(map(length, chosen)), "loss": loss.item()}
        print(json.dumps(step), flush=True)
    if options.validate:
        held_out = json.loads((options.release / "splits/val.json").read_text())
        validation = [read_sample(options.release / "data" / i, tokenizer) for i in held_out]
        print(json.dumps({"accuracy": accuracy(model, validation)}))


if __name__ == "__main__":
    main()
