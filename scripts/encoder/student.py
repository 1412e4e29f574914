"""Trains all the students together on the teachers' soft labels."""

import torch
from labelling import CANDIDATE_COUNT, COMPONENT_COUNT, COMPONENT_UNIT
from muon import Muon
from network import Inputs, Network, Size, prepare_inputs
from runtime import DEVICE, Batch, Trainer, autocast, compile_on_gpu, create_adam, map_batches
from schema import FEATURE_COUNT, RELATIONS, ROW_PHRASES, WORD_COLUMN_COUNT, Structure
from scoring import LOSS_WEIGHTS
from torch import Tensor, nn

# The probabilities of hiding a phrase's word, of reading a row's segments as one text, and of splitting a row into
# two windows.
WORD_DROPOUT, JOIN_PROBABILITY, SPLIT_PROBABILITY = 0.05, 0.1, 0.5
# The weight of predicting the teacher's phrase vectors, at the start and the end of the run.
FIRST_VECTOR_WEIGHT, LAST_VECTOR_WEIGHT = 0.8, 0.1
MATRIX_RATE, EMBEDDING_RATE, OTHER_RATE = 2e-3, 3e-3, 1.5e-3
# A lemma mostly repeats its word, so it must be this much more frequent to get an embedding.
LEMMA_FREQUENCY_RATIO = 6


def select_vocabulary(features: Tensor, row_count: int) -> Tensor:
    """The most frequent feature hashes, sorted. Hash `i` has embedding row `i + 1`."""
    hashes, counts = zip(*(column.unique(return_counts=True) for column in features.unbind(-1)), strict=True)
    ranks = [count / (LEMMA_FREQUENCY_RATIO if 0 < i < WORD_COLUMN_COUNT else 1) for i, count in enumerate(counts)]
    order = torch.cat(ranks).argsort(descending=True, stable=True)
    frequent = torch.cat(hashes)[order]
    # Zero is padding.
    return frequent[frequent != 0][: row_count - 1].unique()


def look_up_ids(features: Tensor, vocabulary: Tensor) -> Tensor:
    index = torch.searchsorted(vocabulary, features.contiguous(), out_int32=True).clamp(max=len(vocabulary) - 1)
    return (index + 1) * (vocabulary[index] == features)


def mask_words(ids: Tensor, probability: float) -> Tensor:
    is_hidden = torch.rand(*ids.shape[:2], 1, device=DEVICE) < probability
    return ids.masked_fill(is_hidden & (torch.arange(FEATURE_COUNT, device=DEVICE) < WORD_COLUMN_COUNT), 0)


@compile_on_gpu
def compute_network_loss(network: Network, vector_head: nn.Linear, states: Tensor, batch: Batch) -> Tensor:
    states, structure = network.output_norm(states), batch["structure"]
    logits, targets = network.relation_head(states, batch["pair_features"], structure), batch["probabilities"].float()
    targets = targets / targets.sum(-1, keepdim=True).clamp(min=1e-6)
    log_probabilities = logits.gather(-1, batch["candidates"].long()) - logits.logsumexp(-1, keepdim=True)
    divergence = (torch.xlogy(targets, targets) - targets * log_probabilities.clamp(min=-30)).sum(-1)
    # Each teacher has its own vector space, and so its own part of `vector_head`.
    vectors = vector_head(states).unflatten(-1, (-1, COMPONENT_COUNT))
    is_own = batch["teacher"][:, None] == torch.arange(vectors.shape[2], device=DEVICE)
    errors = (vectors.float() * is_own[:, None, :, None]).sum(2) - batch["components"].float() * COMPONENT_UNIT
    losses = (divergence * LOSS_WEIGHTS).sum(1) + batch["vector_weight"] * errors.square().mean(-1)
    return (losses * (structure[..., Structure.SENTENCE] >= 0)).mean()


class Students(nn.Module):
    def __init__(self, sizes: dict[str, Size], embedding_shape: tuple[int, int], teacher_count: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(0.02 * torch.randn(embedding_shape))
        self.networks = nn.ModuleDict({name: Network(size, embedding_shape[1]) for name, size in sizes.items()})
        self.vector_heads = nn.ModuleList(nn.Linear(s.width, teacher_count * COMPONENT_COUNT) for s in sizes.values())

    def augment(self, batch: Batch) -> Inputs:
        ids, structure = mask_words(batch["ids"], WORD_DROPOUT), batch["structure"].clone()
        join_draw, split_draw, split_point = torch.rand(3, len(ids), device=DEVICE)
        sentence = structure[..., Structure.SENTENCE]
        is_joined = (join_draw < JOIN_PROBABILITY)[:, None] & (sentence >= 0)
        structure[..., Structure.SEGMENT :].masked_fill_(is_joined[..., None], 0)
        window_start = (split_draw < SPLIT_PROBABILITY) * split_point * sentence.amax(1)
        return prepare_inputs(self.embeddings, ids, structure, window_start)

    def compute_loss(self, batch: Batch, progress: Tensor) -> Tensor:
        inputs = self.augment(batch)
        vector_weight = FIRST_VECTOR_WEIGHT + progress * (LAST_VECTOR_WEIGHT - FIRST_VECTOR_WEIGHT)
        batch = batch | {"structure": inputs.structure, "pair_features": inputs.pair_features}
        batch["vector_weight"] = vector_weight
        pairs = zip(self.networks.values(), self.vector_heads, strict=True)
        return torch.stack([compute_network_loss(net, head, net.encode(inputs), batch) for net, head in pairs]).sum()

    def predict_rows(self, rows: Batch, vocabulary: Tensor, batch_size: int) -> Batch:
        """Probabilities by size."""

        def predict(batch: Batch) -> Batch:
            ids, window_start = look_up_ids(batch["features"], vocabulary), torch.zeros(batch_size, device=DEVICE)
            # Gradients stay enabled, which reuses the functions that were compiled for training.
            with autocast():
                inputs = prepare_inputs(self.embeddings, ids, batch["structure"], window_start)
                return {name: network(inputs).detach().softmax(-1) for name, network in self.networks.items()}

        return map_batches(predict, rows, batch_size)

    def split_parameters(self) -> tuple[list[Tensor], dict[str, Tensor]]:
        """The blocks' matrices, which Muon trains, and by name the other parameters except the embedding table."""
        matrices = {name: p for name, p in self.named_parameters() if ".blocks." in name and p.dim() == 2}
        others = {name: p for name, p in self.named_parameters() if name not in matrices and name != "embeddings"}
        return list(matrices.values()), dict(others)

    def create_trainer(self, batch_size: int) -> Trainer:
        matrices, others = self.split_parameters()
        # A rare word's row has a gradient in few steps, so its second moment needs a long average.
        table = {"params": [self.embeddings], "lr": EMBEDDING_RATE, "betas": (0.9, 0.999), "weight_decay": 0.04}
        adam = create_adam([table | {"eps": 1e-9}, {"params": list(others.values()), "lr": OTHER_RATE}])
        slots = (len(RELATIONS), ROW_PHRASES, CANDIDATE_COUNT)
        layout = {
            "ids": ((ROW_PHRASES, FEATURE_COUNT), torch.int32),
            "structure": ((ROW_PHRASES, len(Structure)), torch.int32),
            "teacher": ((), torch.int64),
            "candidates": (slots, torch.uint8),
            "probabilities": (slots, torch.float16),
            "components": ((ROW_PHRASES, COMPONENT_COUNT), torch.int8),
        }
        example = {name: torch.zeros(batch_size, *shape, dtype=t, device=DEVICE) for name, (shape, t) in layout.items()}
        return Trainer(self, [Muon(matrices, MATRIX_RATE, 0.05), adam], self.compute_loss, example)
