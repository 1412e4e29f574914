#!/usr/bin/env python3
"""Extend exported encoders' vocabulary and fine-tune them, into WORK/finetuned. No teacher is needed."""

import copy
from collections.abc import Iterator
from pathlib import Path

import torch
from arguments import create_parser
from config import CPU
from corpus import Extractor, concatenate_corpora
from export import import_students
from muon import Muon
from network import prepare_inputs
from pipeline import Pipeline
from reference import export_with_reference
from rows import Packer
from runtime import DEVICE, Batch, Schedule, Trainer, create_adam, iterate_forever, move_to_device
from schema import DEPENDENCY, Feature, Label, Structure
from scoring import LOSS_WEIGHTS, compute_gold_loss
from student import Students, look_up_ids, mask_words
from torch import Tensor, nn
from word_vectors import align_vectors, compute_word_vectors, extend_table

# Copies of each corpus in the batches that teach new labels, and in those that also hold the initial predictions.
NEW_CORPORA = {"inline/train": 2, "own/train": 1, "knbc/train": 3, "jcre3/train": 1}
RETAINED_CORPORA = {"kwdlc/train": 3, "wac/train": 1}
NEW_BATCH, RETAINED_BATCH = 7, 3
LABEL_WEIGHTS = {"inline/train": 3.0, "own/train": 3.0, "kwdlc/train": 2.0, "wac/train": 2.0}
# Weights of the cross-entropy against the initial predictions: in the retained corpora, and in unlabelled slots.
RETAINED_WEIGHT, UNLABELLED_WEIGHT = 4.0, 1.5
NETWORK_RATE, EMBEDDING_RATE, PROJECTION_RATE = 8e-4, 3e-4, 4e-3
WORD_DROPOUT = 0.15
# The result keeps this part of the change to each weight, which generalises better than all of it.
UPDATE_FRACTION = 0.8
TABLE_ROW_COUNT = 65_536


class Tuner(nn.Module):
    """Adds a projection of its word vector to each word's embedding, so that a label also teaches similar words."""

    def __init__(self, students: Students, vectors: Tensor) -> None:
        super().__init__()
        self.students, self.vectors = students, vectors
        self.projection = nn.Parameter(vectors.new_zeros(vectors.shape[1], students.embeddings.shape[1]))

    def forward(self, ids: Tensor, structure: Tensor) -> list[Tensor]:
        """Logits by size."""
        inputs = prepare_inputs(self.students.embeddings, ids, structure, torch.zeros(len(ids), device=DEVICE))
        offsets = self.vectors[ids[..., Feature.WORD]] @ self.projection
        inputs.embedded = inputs.embedded + nn.functional.pad(offsets, (0, offsets.shape[-1]))
        return [network(inputs) for network in self.students.networks.values()]

    def create_optimizers(self) -> list[torch.optim.Optimizer]:
        matrices, others = self.students.split_parameters()
        # The input projection stays fixed: a change there would shift every feature's embedding at once.
        others = {name: parameter for name, parameter in others.items() if "input_projection" not in name}
        groups = [{"params": list(others.values()), "lr": NETWORK_RATE}]
        groups += [{"params": [self.students.embeddings], "lr": EMBEDDING_RATE}]
        groups += [{"params": [self.projection], "lr": PROJECTION_RATE}]
        return [Muon(matrices, NETWORK_RATE, 0.01), create_adam(groups)]


def iterate_batches(pipeline: Pipeline, copies: dict[str, int], vocabulary: Tensor, batch_size: int) -> Iterator[Batch]:
    names = [name for name, count in copies.items() if name in pipeline.corpora for _ in range(count)]
    packer = Packer(concatenate_corpora([pipeline.corpora[name] for name in names]))
    arrays = packer.build_training_rows(0)
    rows = move_to_device(arrays | {"ids": packer.get_features(arrays)})
    rows["labels"][:, DEPENDENCY] = Label.UNKNOWN
    return iterate_forever(rows | {"ids": look_up_ids(rows["ids"], vocabulary)}, batch_size)


def fine_tune(pipeline: Pipeline, tuner: Tuner, vocabulary: Tensor, step_count: int) -> None:
    initial = copy.deepcopy(tuner).requires_grad_(False)
    for name, weight in LABEL_WEIGHTS.items():
        if name in pipeline.corpora:
            pipeline.corpora[name].weights *= weight
    new_batches = iterate_batches(pipeline, NEW_CORPORA, vocabulary, NEW_BATCH)
    retained_batches = iterate_batches(pipeline, RETAINED_CORPORA, vocabulary, RETAINED_BATCH)
    batches = (
        {name: torch.cat([new[name], retained[name]]) for name in new}
        for new, retained in zip(new_batches, retained_batches, strict=True)
    )

    def compute_loss(batch: Batch, _progress: Tensor) -> Tensor:
        inputs, losses = (mask_words(batch["ids"], WORD_DROPOUT), batch["structure"]), []
        # Partial labels are mostly links, so they would raise the rate of links in the unlabelled slots too.
        weights = UNLABELLED_WEIGHT * (batch["labels"] == Label.UNKNOWN)
        weights[NEW_BATCH:] = RETAINED_WEIGHT
        weights = weights * LOSS_WEIGHTS * (batch["structure"][:, None, :, Structure.SENTENCE] >= 0)
        for logits, target in zip(tuner(*inputs), initial(*inputs), strict=True):
            cross_entropy = -(target.softmax(-1) * logits.log_softmax(-1)).sum(-1) * weights
            losses.append(compute_gold_loss(logits, batch) + cross_entropy[:, :DEPENDENCY].sum(1).mean())
        return torch.stack(losses).sum()

    trainer = Trainer(tuner, tuner.create_optimizers(), compute_loss, next(batches))
    schedule = Schedule(step_count=step_count, warmup=0.02, decay=0.98)
    trainer.fit(batches, schedule, pipeline.get_checkpoint_path("finetuning"), str)
    for parameter, start in zip(tuner.parameters(), initial.parameters(), strict=True):
        parameter.data.lerp_(start, 1 - UPDATE_FRACTION)
    tuner.students.embeddings.data += tuner.vectors @ tuner.projection.detach()


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("encoders", type=Path, help="a directory with the safetensors files, decompressed")
    parser.add_argument("--steps", type=int, default=1800)
    args = parser.parse_args()
    # The students use no subwords, so a vocabulary of the special tokens is enough.
    work_directory = args.work / "finetuned"
    work_directory.mkdir(parents=True, exist_ok=True)
    vocabulary_path = work_directory / "vocabulary.json"
    vocabulary_path.write_text('[["<s>", 0], ["<pad>", 0], ["</s>", 0], ["<unk>", 0]]')
    extractor = Extractor(args.extractor, vocabulary_path)
    pipeline = Pipeline(args.data, args.own, work_directory, extractor, CPU)
    torch.manual_seed(0)
    raw_paths = sorted(args.data.glob("raw/*.txt.zst"))
    words = pipeline.get_result("word-vectors", lambda: compute_word_vectors(extractor, raw_paths))
    vocabulary, weights, sizes = import_students(args.encoders)
    vocabulary, table = extend_table(words, vocabulary.to(DEVICE), weights["embeddings"].to(DEVICE), TABLE_ROW_COUNT)
    students = Students(sizes, (len(table), table.shape[1]), 1).to(DEVICE)
    students.load_state_dict(students.state_dict() | weights | {"embeddings": table})
    fine_tune(pipeline, Tuner(students, align_vectors(words, vocabulary)), vocabulary, args.steps)
    export_with_reference(students, vocabulary, extractor, work_directory)


if __name__ == "__main__":
    main()
