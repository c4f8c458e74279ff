"""What Transformers and PyTorch compute, for the Go tests to compare with.

Usage: reference.py ner|detr|linker|uniter, with a JSON question on standard input.
"""

import base64
import json
import sys
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForTokenClassification, AutoTokenizer, DetrForObjectDetection, DetrImageProcessor

from linker import Linker, Sample

Message = dict[str, Any]


def ner(question: Message) -> list[Message]:
    """Give each text's token ids, and the logits of each word's first piece."""
    name, revision = question["Name"], question["Revision"]
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)  # type: ignore[no-untyped-call]
    model = AutoModelForTokenClassification.from_pretrained(name, revision=revision).eval()
    answers = []
    for text in question["Texts"]:
        encoded = tokenizer(text, return_tensors="pt")
        words = encoded.word_ids()
        first_pieces = [i for i, word in enumerate(words) if word is not None and word != words[i - 1]]
        logits = model(**encoded).logits[0, first_pieces]
        answers.append({"IDs": encoded.input_ids[0].tolist(), "Logits": logits.flatten().tolist()})
    return answers


def detr(question: Message) -> Message:
    """Run the detector on pixels that are already at the size it should see."""
    name, revision = question["Name"], question["Revision"]
    model = DetrForObjectDetection.from_pretrained(name, revision=revision, use_pretrained_backbone=False).eval()
    pixels = torch.frombuffer(bytearray(base64.b64decode(question["Pixels"])), dtype=torch.uint8)
    image = pixels.reshape(question["Height"], question["Width"], 3).numpy()
    inputs = DetrImageProcessor(do_resize=False)(images=image, return_tensors="pt")
    outputs = model(**inputs)
    grid = model.model.backbone(inputs.pixel_values, inputs.pixel_mask)[0][-1][0]
    return {
        "Logits": outputs.logits.flatten().tolist(),
        "Boxes": outputs.pred_boxes.flatten().tolist(),
        "MeanFeatures": grid.mean((2, 3)).flatten().tolist(),
    }


def linker(question: Message) -> Message:
    """Give the paper's similarities and losses, and save the gradients of their sum."""
    model = Linker(question["Layers"]).eval()
    model.load_state_dict(load_file(question["Weights"]))
    samples = [Sample(**sample) for sample in question["Samples"]]
    similarities, losses = model(samples)
    torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
    save_file({name: p.grad for name, p in model.named_parameters() if p.grad is not None}, question["Gradients"])
    return {
        "Similarities": [matrix.tolist() for matrix in similarities],
        "Losses": {name: loss.item() for name, loss in losses.items()},
    }


def uniter(question: Message) -> Message:
    """Save weights as UNITER's checkpoints are: an old-style pickle of halves, under their names."""
    tensors = {
        "uniter." + name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): t
        for name, t in load_file(question["Weights"]).items()
        if name != "null_name"
    }
    halves = {name: tensor.half() for name, tensor in tensors.items()}
    torch.save(halves, question["Checkpoint"], _use_new_zipfile_serialization=False)
    return {}


if __name__ == "__main__":
    answer = {"ner": ner, "detr": detr, "linker": linker, "uniter": uniter}[sys.argv[1]]
    json.dump(answer(json.load(sys.stdin)), sys.stdout)
