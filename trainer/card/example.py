"""Load a model folder in PyTorch, and compute the chance of each name being in each box.

    waldo link photo.jpg "Its caption" --model FOLDER --json --inputs | python FOLDER/example.py FOLDER

waldo finds the people and the names, and weighs its built-in evidence. This adds the model's correction to that, and
sums over every assignment, which suits a handful of names. It needs torch, safetensors and transformers.
"""

import itertools
import json
import sys
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from transformers import BertConfig, BertModel

ABSENT, OUT_OF_ORDER, EMBEDDING_GAIN, MEMBERS = -1, 8, 8, 4


def encode(weights: dict[str, Tensor], settings: dict[str, Any], tokens: list[int]) -> Tensor:
    config = BertConfig(vocab_size=28996, num_hidden_layers=settings["layers"])  # type: ignore[no-untyped-call]
    bert = BertModel(config, add_pooling_layer=False).eval()  # type: ignore[no-untyped-call]
    bert.load_state_dict({name: t for name, t in weights.items() if not name.startswith("correction.")})
    words: Tensor
    if settings["layers"] == 0 and settings.get("layout"):
        words = bert.embeddings.LayerNorm(bert.embeddings.word_embeddings(torch.tensor(tokens)))
    else:
        words = bert(torch.tensor([tokens])).last_hidden_state[0]
    return words


def correction(weights: dict[str, Tensor], member: str, words: Tensor, given: dict[str, Any]) -> Tensor:
    """Give what one member adds to the log-odds of each name: a column for each box, and one for being absent."""

    def linear(name: str, x: Tensor) -> Tensor:
        return x @ weights[f"{member}.{name}.weight"].T + weights[f"{member}.{name}.bias"]

    def has(name: str) -> bool:
        return f"{member}.{name}.weight" in weights

    x = linear("narrow", words)
    if has("layout.side"):
        x = x + linear("layout.side_out", linear("layout.side", words))
    x = linear("trigram", torch.cat([torch.cat([x[:1], x[:-1]]), x, torch.cat([x[1:], x[-1:]])], 1)).relu()
    people = torch.arange(len(given["ranks"]))[:, None]
    clauses = [(torch.tensor(given[side]) == people).float() for side in ("following", "preceding")]
    pooled = torch.cat([tokens @ x / tokens.sum(1, keepdim=True).clamp(min=1) for tokens in clauses], 1)
    names = linear("name", pooled) + weights[f"{member}.rank.weight"][given["ranks"]]
    if has("phrase"):
        names = names + linear("phrase", EMBEDDING_GAIN * torch.tensor(given["phrases"]))
    names = names.relu()

    geometry = torch.tensor(given["geometry"])
    boxes = linear("box_in", geometry)
    if has("crop"):
        crops = torch.tensor(given["crops"])
        boxes = boxes + linear("crop", EMBEDDING_GAIN * (crops - crops.mean(0)))
    links = linear("query", names) @ linear("box_out", boxes.relu()).T
    links += (linear("gates", names)[:, None] * torch.tensor(given["terms"])).sum(2)
    if has("layout.wanted"):
        links += linear("layout.wanted", names) @ geometry.T
    return torch.cat([links, linear("absent", names)], 1)


@torch.no_grad()
def chances(folder: Path, answer: dict[str, Any]) -> Tensor:
    """Give a row for each name, with a column for each box and a last one for being absent."""
    record, given = json.loads((folder / "config.json").read_text()), answer["inputs"]
    weights = load_file(folder / "model.safetensors")
    words = encode(weights, record["config"], given["tokens"])
    members = [correction(weights, f"correction.{i}", words, given) for i in range(MEMBERS)]
    learned = record.get("trust", 0) * torch.stack(members).mean(0)
    links = (torch.tensor(given["terms"]).sum(2) + learned[:, :ABSENT]).log_softmax(1)
    scores = torch.cat([links, (torch.tensor(given["absent"]) + learned[:, ABSENT])[:, None]], 1).double()

    across = [box[0] + box[2] for box in answer["boxes"]]
    people, totals = range(len(scores)), torch.zeros_like(scores)
    for box_of in itertools.product(range(ABSENT, len(across)), repeat=len(people)):
        taken = [box for box in box_of if box != ABSENT]
        if len(set(taken)) == len(taken):
            pairs = [(box_of[a], box_of[b]) for a, b in given["left_of"]]
            faults = sum(ABSENT not in (a, b) and across[a] > across[b] for a, b in pairs)
            totals[people, box_of] += (scores[people, box_of].sum() - OUT_OF_ORDER * faults).exp()
    return totals / totals.sum(1, keepdim=True)


if __name__ == "__main__":
    print(json.dumps(chances(Path(sys.argv[1]), json.load(sys.stdin)).tolist()))
