"""What Transformers and PyTorch compute, for the Go tests to compare with.

Usage: reference.py ner|detr|siglip|dlib|linker|uniter, with a JSON question on standard input.
"""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import dlib
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    BertConfig,
    BertModel,
    DetrForObjectDetection,
    DetrImageProcessor,
    SiglipImageProcessor,
    SiglipModel,
)

from linker import Linker, Sample, collate

Message = dict[str, Any]


def pixels_of(question: Message) -> NDArray[np.uint8]:
    pixels = np.frombuffer(bytearray(base64.b64decode(question["Pixels"])), np.uint8)
    return pixels.reshape(question["Height"], question["Width"], 3)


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
    inputs = DetrImageProcessor(do_resize=False)(images=pixels_of(question), return_tensors="pt")
    outputs = model(**inputs)
    grid = model.model.backbone(inputs.pixel_values, inputs.pixel_mask)[0][-1][0]
    return {
        "Logits": outputs.logits.flatten().tolist(),
        "Boxes": outputs.pred_boxes.flatten().tolist(),
        "MeanFeatures": grid.mean((2, 3)).flatten().tolist(),
    }


def siglip(question: Message) -> Message:
    """Embed a picture that is already at the model's size, and some texts."""
    name, revision = question["Name"], question["Revision"]
    model = SiglipModel.from_pretrained(name, revision=revision).eval()
    tokenizer = Tokenizer.from_pretrained(name, revision=revision)
    tokenizer.enable_truncation(64)
    tokenizer.enable_padding(length=64, pad_id=1)
    tokens = [tokenizer.encode(text).ids for text in question["Texts"]]
    pixels = SiglipImageProcessor()(images=pixels_of(question), return_tensors="pt").pixel_values
    outputs = model(input_ids=torch.tensor(tokens), pixel_values=pixels)
    return {
        "Tokens": tokens,
        "Box": outputs.image_embeds[0].tolist(),
        "Phrases": outputs.text_embeds.flatten().tolist(),
    }


def faces(question: Message) -> Message:
    """Find the one face with dlib's CNN, and embed it."""
    models = Path(question["Models"])
    image = pixels_of(question)
    (found,) = dlib.cnn_face_detection_model_v1(str(models / "mmod_human_face_detector.dat"))(image, 0)
    shape = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))(image, found.rect)
    embedder = dlib.face_recognition_model_v1(str(models / "dlib_face_recognition_resnet_model_v1.dat"))
    return {
        "Window": [found.rect.left(), found.rect.top(), found.rect.right(), found.rect.bottom()],
        "Score": found.confidence,
        "Embedding": list(embedder.compute_face_descriptor(image, shape)),
    }


def linker(question: Message) -> Message:
    """Give the link logits and the losses, and save the gradients of their sum."""
    config = BertConfig(vocab_size=28996, num_hidden_layers=question["Layers"])  # type: ignore[no-untyped-call]
    model = Linker(BertModel(config), question["Guided"], visual=True).eval()  # type: ignore[no-untyped-call]
    model.load_state_dict(load_file(question["Weights"]))
    batch = collate([Sample(**sample) for sample in question["Samples"]], question["Guided"])
    links, losses = model(batch)
    torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
    save_file({name: p.grad for name, p in model.named_parameters() if p.grad is not None}, question["Gradients"])
    return {
        "Similarities": links[batch["pairs"] != 0].tolist(),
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
    answers = {"ner": ner, "detr": detr, "siglip": siglip, "dlib": faces, "linker": linker, "uniter": uniter}
    json.dump(answers[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
