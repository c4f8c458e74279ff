"""The linker of the paper's section 5, in PyTorch on Transformers' BERT, with padded batches."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertConfig, BertModel

WIDTH, FEATURES = 768, 2048


@dataclass
class Sample:
    tokens: list[int]
    mentions: list[list[int]]  # each person's positions among the tokens
    boxes: list[list[float]]
    features: list[float]
    links: dict[str, int]
    background: list[int]
    swapped: bool


class BoxEmbeddings(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.img_linear = nn.Linear(FEATURES, WIDTH)
        self.pos_linear = nn.Linear(7, WIDTH)
        self.img_layer_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.pos_layer_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.LayerNorm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, sample: Sample, box_type: Tensor) -> Tensor:
        corners = torch.tensor(sample.boxes)[:, :4]
        size = corners[:, 2:] - corners[:, :2]
        place = torch.cat([corners, size, size.prod(1, keepdim=True)], 1)
        look = torch.tensor(sample.features).reshape(-1, FEATURES)
        embedded: Tensor = self.LayerNorm(
            self.img_layer_norm(self.img_linear(look)) + self.pos_layer_norm(self.pos_linear(place)) + box_type
        )
        return embedded


class Linker(nn.Module):
    null_name: Tensor

    def __init__(self, layers: int) -> None:
        super().__init__()
        config = BertConfig(vocab_size=28996, num_hidden_layers=layers)  # type: ignore[no-untyped-call]
        bert = BertModel(config, add_pooling_layer=False)  # type: ignore[no-untyped-call]
        self.embeddings, self.encoder = bert.embeddings, bert.encoder
        self.img_embeddings = BoxEmbeddings()
        self.register_buffer("null_name", torch.randn(WIDTH))

    def encode(self, samples: list[Sample]) -> Tensor:
        box_type = self.embeddings.token_type_embeddings.weight[1]
        rows = [
            torch.cat([self.embeddings(torch.tensor([s.tokens]))[0], self.img_embeddings(s, box_type)]) for s in samples
        ]
        padded = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        real = torch.arange(padded.shape[1]) < torch.tensor([[len(row)] for row in rows])
        hidden: Tensor = self.encoder(padded, attention_mask=real[:, None, None, :]).last_hidden_state
        return hidden

    def forward(self, samples: list[Sample]) -> tuple[list[Tensor], dict[str, Tensor]]:
        similarities = []
        terms: dict[str, list[Tensor]] = {"intra": [], "inter": [], "null": []}
        for sample, hidden in zip(samples, self.encode(samples), strict=True):
            names = torch.stack([hidden[positions].mean(0) for positions in sample.mentions])
            boxes = hidden[len(sample.tokens) :][: len(sample.boxes)]
            similarity = functional.cosine_similarity(names[:, None], boxes[None], dim=2)
            similarities.append(similarity)
            if similarity.numel() == 1:
                terms["inter"].append(binary_cross_entropy(similarity[0, 0], not sample.swapped))
                continue
            for person, box in sample.links.items():
                over_boxes, over_names = similarity.log_softmax(1), similarity.log_softmax(0)
                terms["intra"].append(-over_boxes[int(person), box] - over_names[int(person), box])
            if sample.background and sample.links:
                unnamed = functional.cosine_similarity(boxes, self.null_name[None])
                terms["null"] += [binary_cross_entropy(unnamed[box], True) for box in sample.background]
                terms["null"] += [binary_cross_entropy(unnamed[box], False) for box in sample.links.values()]
        return similarities, {name: torch.stack(values).mean() for name, values in terms.items() if values}


def binary_cross_entropy(logit: Tensor, truth: bool) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logit, torch.tensor(float(truth)))
