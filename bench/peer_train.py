"""Train waldo's guided head, without box features, in PyTorch. Prints a JSON line a step."""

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
from tuned_bert import Encoder

BERT, NAME_TOKEN = "google-bert/bert-base-cased", 104
BOX_NOISE = 0.08


@dataclasses.dataclass
class Preset:
    layers: int
    tokens: int  # in a step
    rate: float
    new_rate_scale: float  # for the weights that BERT does not supply
    train_words: bool


PRESETS = {"small": Preset(2, 512, 2e-4, 4, False), "base": Preset(12, 1024, 5e-5, 10, True)}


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


def batches(samples: list[Sample], tokens: int, bucketed: bool) -> Iterator[list[Sample]]:
    """Fill each batch up to a number of real tokens. Bucketed ones hold samples of one length, and need no padding."""
    while True:
        random.shuffle(samples)
        if bucketed:
            samples.sort(key=length)
        epoch: list[list[Sample]] = [[]]
        for sample in samples:
            if sum(map(length, epoch[-1])) + length(sample) > tokens:
                epoch.append([])
            epoch[-1].append(sample)
        yield from random.sample(epoch, len(epoch))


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
    model.train()
    return right / sum(len(sample.links) for sample in samples)


def new_model(preset: Preset, tuned: bool, compiled: bool) -> Linker:
    bert = BertModel.from_pretrained(BERT, add_pooling_layer=False, num_hidden_layers=preset.layers)
    bert.embeddings.word_embeddings.requires_grad_(preset.train_words)
    if tuned:
        bert.encoder = Encoder(bert.encoder, compiled)
    return Linker(bert, guided=True, visual=False, shortcut=preset.layers == 12).train()


def new_optimizer(model: Linker, preset: Preset, tuned: bool) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, weight in model.named_parameters():
        scale = 1 if name.startswith(("embeddings.", "encoder.")) else preset.new_rate_scale
        groups.setdefault((preset.rate * scale, 0.01 * (weight.dim() > 1)), []).append(weight)
    settings = [{"params": weights, "lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()]
    return torch.optim.AdamW(settings, betas=(0.9, 0.98), eps=1e-6, fused=tuned or None)


def clip(model: Linker, optimizer: torch.optim.AdamW, tuned: bool) -> None:
    if not tuned:
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
        return
    # A dot product is quicker than a norm, and the fused optimizer can divide the gradients in its own pass.
    gradients = [weight.grad.flatten() for weight in model.parameters() if weight.grad is not None]
    norm = torch.stack([gradient @ gradient for gradient in gradients]).sum().sqrt()
    optimizer.grad_scale = norm / 5 if norm > 5 else None  # type: ignore[attr-defined]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a dataset in the authors' layout")
    parser.add_argument("--preset", choices=PRESETS, default="base")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--validate-every", type=int, help="steps")
    options = parser.parse_args()
    preset = PRESETS[options.preset]
    random.seed(options.seed)
    torch.manual_seed(options.seed)

    tokenizer = AutoTokenizer.from_pretrained(BERT)  # type: ignore[no-untyped-call]
    samples, validation = (
        [read_sample(options.release / "data" / i, tokenizer) for i in ids]
        for ids in (
            (options.release / "splits/train.txt").read_text().split(),
            json.loads((options.release / "splits/val.json").read_text()),
        )
    )
    model = new_model(preset, options.tuned, options.compile)
    optimizer = new_optimizer(model, preset, options.tuned)
    warmup = max(0.1 * options.steps, 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / warmup, (options.steps - done) / (options.steps + 1 - warmup))
    )
    # Without the instructions for it, bfloat16 is many times slower than float32.
    mixed = options.tuned and torch.cpu._is_avx512_bf16_supported()
    for step, chosen in zip(range(1, options.steps + 1), batches(samples, preset.tokens, options.tuned), strict=False):
        started = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            loss = torch.stack(list(model(collate([jittered(s) for s in chosen], guided=True))[1].values())).sum()
        loss.backward()  # type: ignore[no-untyped-call]
        clip(model, optimizer, options.tuned)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        row = {"step": step, "samples": len(chosen), "tokens": sum(map(length, chosen)), "loss": loss.item()}
        row |= {"seconds": time.perf_counter() - started}
        if options.validate_every and step % options.validate_every == 0:
            with torch.compiler.set_stance("force_eager"), torch.autocast("cpu", torch.bfloat16, enabled=mixed):
                row["accuracy"] = accuracy(model, validation)
        print(json.dumps(row | {"precision": "bfloat16" if mixed else "float32"}), flush=True)


if __name__ == "__main__":
    main()
