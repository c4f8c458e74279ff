"""The linker in PyTorch, on Transformers' BERT with padded batches: the paper's head, and waldo's guided one."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import BertModel

WIDTH, FEATURES, RANKS, MENTION_RANKS, NOBODY = 768, 2048, 28, 9, -1
Batch = dict[str, Tensor]


@dataclass
class Sample:
    tokens: list[int]
    owners: list[int]  # the person whom each token names, or NOBODY
    boxes: list[list[float]]
    links: dict[str, int]
    features: list[float] = field(default_factory=list)
    background: list[int] = field(default_factory=list)
    absent: list[int] = field(default_factory=list)
    swapped: bool = False


def rank_features(corners: Tensor) -> Tensor:
    """Rank each box among the others by six measures. These samples have no faces, which leaves three zeros."""
    middle, area = (corners[:, 0] + corners[:, 2]) / 2, (corners[:, 2:] - corners[:, :2]).prod(1)
    keys = torch.stack([middle, -middle, -area, (middle - 0.5).abs(), corners[:, 1], -corners[:, 3]], 1)
    rank = keys.argsort(dim=0, stable=True).argsort(dim=0)
    along = (keys - keys.amin(0)) / (keys.amax(0) - keys.amin(0)).clamp(min=1e-6)
    ranks = torch.stack([rank == 0, rank == 1, 2 * rank / max(len(keys) - 1, 1) - 1, 2 * along - 1], 2).flatten(1)
    return torch.cat([ranks, torch.tensor([[1 / len(keys), 0, 0, 0]]).expand(len(keys), -1)], 1)


def tensors(sample: Sample, guided: bool) -> Batch:
    order = list(dict.fromkeys(owner for owner in sample.owners if owner != NOBODY))
    token_owners = list(sample.owners)
    for i in range(1, len(token_owners) - 1):
        token_owners[i] = token_owners[i - 1] if token_owners[i] == NOBODY else token_owners[i]
    pooled = (torch.tensor(token_owners if guided else sample.owners)[:, None] == torch.arange(len(order))).float()
    corners = torch.tensor(sample.boxes, dtype=torch.float64)[:, :4]
    size = corners[:, 2:] - corners[:, :2]
    truth, rule = torch.zeros(2, len(order), len(corners))
    present, unnamed = torch.zeros(len(order)), torch.zeros(len(corners))
    for person, box in sample.links.items():
        truth[int(person), box], present[int(person)] = 1, float(not sample.swapped)
    present[sample.absent] = -1
    if sample.background and sample.links:
        unnamed[sample.background], unnamed[list(sample.links.values())] = 1, -1
    trivial = truth.numel() == 1
    largest = size.prod(1).argsort(descending=True, stable=True)[: len(order)]
    rule[order[: len(largest)], largest[corners[largest, 0].argsort(stable=True)]] = float(not trivial)
    return {
        "tokens": torch.tensor(sample.tokens),
        "mention_ranks": torch.tensor(
            [0 if s == NOBODY else min(order.index(s) + 1, MENTION_RANKS - 1) for s in token_owners]
        ),
        "pooling": pooled / pooled.sum(0),
        "spatial": torch.cat([corners, size, size.prod(1, keepdim=True)], 1).float(),
        "ranks": rank_features(corners).float(),
        "look": torch.tensor(sample.features).reshape(len(corners), -1),
        "pairs": torch.ones_like(truth),
        "truth": truth * (not trivial),
        "match": torch.full_like(truth, trivial * (1 - 2 * sample.swapped)),
        "rule": rule,
        "present": present,
        "unnamed": unnamed,
    }


def padded(parts: list[Tensor]) -> Tensor:
    width = max(part.shape[-1] for part in parts)
    if parts[0].dim() == 2:
        parts = [functional.pad(part, (0, width - part.shape[1])) for part in parts]
    return pad_sequence(parts, batch_first=True)


def collate(samples: list[Sample], guided: bool) -> Batch:
    rows = [tensors(sample, guided) for sample in samples]
    batch = {key: padded([row[key] for row in rows]) for key in rows[0]}
    # As in UNITER, each sample's boxes move up to its words, so that it is padded only once.
    words, boxes = batch["tokens"].shape[1], batch["spatial"].shape[1]
    places = [torch.cat([torch.arange(len(s.tokens)), words + torch.arange(len(s.boxes))]) for s in samples]
    batch["gather"] = pad_sequence(places, batch_first=True)
    batch["real"] = pad_sequence([torch.ones_like(p, dtype=torch.bool) for p in places], batch_first=True)
    first_box = torch.tensor([[len(s.tokens)] for s in samples])
    batch["box_rows"] = (first_box + torch.arange(boxes)).clamp(max=batch["real"].shape[1] - 1)
    return batch


class BoxEmbeddings(nn.Module):
    def __init__(self, guided: bool, visual: bool) -> None:
        super().__init__()
        self.img_linear = nn.Linear(FEATURES, WIDTH) if visual else None
        self.img_layer_norm = nn.LayerNorm(WIDTH, eps=1e-12) if visual else None
        self.pos_linear = nn.Linear(7, WIDTH)
        self.standing_linear = nn.Linear(RANKS, WIDTH) if guided else None
        self.pos_layer_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.LayerNorm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, batch: Batch, x: Tensor) -> Tensor:
        where = self.pos_linear(batch["spatial"])
        if self.standing_linear:
            where = where + self.standing_linear(batch["ranks"])
        if self.img_linear and self.img_layer_norm:
            x = x + self.img_layer_norm(self.img_linear(batch["look"]))
        embedded: Tensor = self.LayerNorm(x + self.pos_layer_norm(where))
        return embedded


class Guide(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.turn = nn.Embedding(MENTION_RANKS, WIDTH)
        nn.init.zeros_(self.turn.weight)
        self.log_scale = nn.Parameter(torch.tensor([10.0]).log())
        self.prior = nn.Parameter(torch.tensor([0.3]))
        self.pictured = nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.pictured.weight)
        nn.init.constant_(self.pictured.bias, 2)


class Linker(nn.Module):
    null_name: Tensor

    def __init__(self, bert: BertModel, guided: bool, visual: bool, shortcut: bool = True) -> None:
        """The shortcut adds each box's embedding to its output, in the guided head alone."""
        super().__init__()
        self.shortcut = guided and shortcut
        self.embeddings, self.encoder = bert.embeddings, bert.encoder
        self.dropout, self.embeddings.dropout = self.embeddings.dropout, nn.Dropout(0)
        self.img_embeddings = BoxEmbeddings(guided, visual).apply(bert._init_weights)
        self.guide = Guide() if guided else None
        self.register_buffer("null_name", torch.randn(WIDTH))

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        words = self.embeddings(batch["tokens"])
        if self.guide:
            words = words + self.guide.turn(batch["mention_ranks"])
        boxes = self.img_embeddings(batch, self.embeddings.token_type_embeddings.weight[1])
        x = self.dropout(torch.cat([words, boxes], 1).take_along_dim(batch["gather"][..., None], 1))
        mask = torch.where(batch["real"], 0.0, -1e9)[:, None, None, :]
        hidden = self.encoder(x, attention_mask=mask).last_hidden_state.float()
        names = batch["pooling"].mT @ hidden[:, : words.shape[1]]
        outputs = hidden.take_along_dim(batch["box_rows"][..., None], 1)
        return names.float(), outputs + boxes if self.shortcut else outputs

    def score(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor | None]:
        """Give logits: that a name is in a box, that a box has no name and, with a guide, that a name is pictured."""
        names, boxes = self.encode(batch)
        boxes = functional.normalize(boxes, dim=2)
        links = (functional.normalize(names, dim=2) @ boxes.mT).float()
        unnamed, pictured = boxes @ functional.normalize(self.null_name, dim=0), None
        if self.guide:
            scale = self.guide.log_scale.exp()
            links, unnamed = links * scale + batch["rule"] * self.guide.prior, unnamed * scale
            pictured = self.guide.pictured(names)[..., 0]
        return links.masked_fill(batch["pairs"] == 0, -1e9), unnamed, pictured

    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """Give each sample's names × boxes logits, and the losses that the batch has material for."""
        links, unnamed, pictured = self.score(batch)
        binary = {"inter": (links, batch["match"]), "null": (unnamed, batch["unnamed"])}
        if pictured is not None:
            binary["presence"] = pictured, batch["present"]
        losses = {
            name: -functional.logsigmoid((logits.float() * signs)[signs != 0]).mean()
            for name, (logits, signs) in binary.items()
            if signs.any()
        }
        if batch["truth"].any():
            losses["intra"] = -(links.log_softmax(1) + links.log_softmax(2))[batch["truth"] != 0].mean()
        return links, losses
