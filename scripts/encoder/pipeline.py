"""The stages of training. Each keeps its result in the work directory, and is skipped if that exists."""

import itertools
import json
import random
import tarfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import config
import numpy as np
import torch
import zstandard
from annotations import read_annotated
from corpus import Corpus, Extractor, concatenate_corpora
from evaluation import EvaluationSet
from labelling import Labeller
from rows import Packer
from runtime import (
    DEVICE,
    Batch,
    Schedule,
    Trainer,
    iterate_epoch,
    iterate_forever,
    load,
    log,
    move_to_device,
    save_atomically,
    select_rows,
)
from shards import split_file, write_shards
from student import Students, look_up_ids, select_vocabulary
from teacher import Teacher
from torch import Tensor

TOKEN_COLUMNS = ["tokens", "positions", "token_segments"]
# The first is reported during training.
EVALUATION_SPLITS = ["kwdlc/dev", "inline/dev", "wac/dev", "knbc/dev", "jcre3/valid", "kwdlc/test", "jcre3/test"]
# Rows that are labelled between two saves.
LABELLING_CHUNK_BATCHES = 100


@dataclass
class Pipeline:
    data_directory: Path
    # The project's own annotated documents, which are all for training.
    own_directory: Path
    work_directory: Path
    extractor: Extractor
    preset: config.Preset

    def get_result(self, name: str, compute: Callable[[], Any]) -> Any:  # noqa: ANN401
        path = self.work_directory / f"{name}.pt"
        if path.exists():
            return load(path)
        result = compute()
        save_atomically(result, path)
        log(f"saved {name}")
        return result

    def get_checkpoint_path(self, name: str) -> Path:
        return self.work_directory / f"{name}.checkpoint"

    def read_corpora(self) -> dict[str, Corpus]:
        directory = self.work_directory / "gold"
        for path in self.data_directory.glob("gold/*.tar.zst"):
            with zstandard.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
                archive.extractall(directory, filter="data")
        paths = [path for path in sorted(directory.glob("*/*")) if path.is_dir()]
        paths += sorted(self.data_directory.glob("inline/*.txt"))
        corpora = {f"{path.parent.name}/{path.stem}": read_annotated(self.extractor, path) for path in paths}
        own = [read_annotated(self.extractor, path) for path in sorted(self.own_directory.glob("*.txt"))]
        return corpora | {"own/train": concatenate_corpora(own)}

    @cached_property
    def corpora(self) -> dict[str, Corpus]:
        return self.get_result("corpora", self.read_corpora)

    @cached_property
    def training_corpus(self) -> Corpus:
        return concatenate_corpora([corpus for name, corpus in self.corpora.items() if name.endswith("/train")])

    @cached_property
    def evaluation_sets(self) -> dict[str, EvaluationSet]:
        return {name: EvaluationSet(self.corpora[name]) for name in EVALUATION_SPLITS if name in self.corpora}

    def read_raw_texts(self) -> list[str]:
        texts = []
        for path in sorted(self.data_directory.glob("raw/*.txt.zst")):
            copies = next((count for prefix, count in config.RAW_COPIES.items() if path.name.startswith(prefix)), 1)
            texts += list(split_file(path, config.SHARD_CHARACTERS)) * copies
        random.Random(0).shuffle(texts)
        return texts[: round(self.preset.raw_fraction * len(texts))]

    def write_shards(self) -> list[Path]:
        sources: list[str | Corpus] = [*[self.training_corpus] * config.ANNOTATED_COPIES, *self.read_raw_texts()]
        return write_shards(sources, self.extractor, self.work_directory / "shards")

    def read_shards(self, columns: list[str]) -> Batch:
        paths = self.get_result("shards", self.write_shards)

        def read_column(path: Path, column: str) -> Tensor:
            with np.load(path) as shard:
                return torch.from_numpy(shard[column]).to(DEVICE)

        with ThreadPoolExecutor() as pool:
            return {name: torch.cat(list(pool.map(read_column, paths, itertools.repeat(name)))) for name in columns}

    @cached_property
    def pretrained(self) -> tuple[list[int], dict[str, Tensor]]:
        return load(self.work_directory / "pretrained.pt")

    @cached_property
    def labeller(self) -> Labeller:
        return Labeller(*self.pretrained, self.preset.labelling_batch)

    def adapt_encoder(self) -> dict[str, Tensor]:
        """Continues masked language modelling on the raw text, as it is tokenised here."""
        teacher = Teacher(*self.pretrained)
        batches = iterate_forever(self.read_shards(TOKEN_COLUMNS), self.preset.adaptation_batch)
        trainer, schedule = (
            teacher.create_adaptation_trainer(next(batches)),
            Schedule(seconds=self.preset.adaptation_seconds),
        )
        trainer.fit(batches, schedule, self.get_checkpoint_path("adaptation"), str)
        return teacher.state_dict()

    def iterate_gold_batches(self, first_seed: int) -> Iterator[Batch]:
        """Each epoch is packed anew, while the one before it is in use."""
        packer = Packer(self.training_corpus)
        with ThreadPoolExecutor(1) as pool:
            pending = pool.submit(packer.build_training_rows, first_seed)
            for seed in itertools.count(first_seed + 1):
                rows, pending = pending.result(), pool.submit(packer.build_training_rows, seed)
                yield from iterate_epoch(move_to_device(rows), self.preset.teacher_batch)

    @cached_property
    def link_trainer(self) -> tuple[Teacher, Trainer, int]:
        """One model and trainer serve all the teachers. The last item is the number of steps in an epoch."""
        teacher, rows = Teacher(*self.pretrained), move_to_device(Packer(self.training_corpus).build_training_rows(0))
        trainer = teacher.create_link_trainer(next(iterate_epoch(rows, self.preset.teacher_batch)))
        return teacher, trainer, -(-len(rows["tokens"]) // self.preset.teacher_batch)

    def predict_with_teacher(self, weights: dict[str, Tensor], evaluation_set: EvaluationSet) -> Tensor:
        self.labeller.teacher.load_state_dict(weights)
        return self.labeller.predict_rows(evaluation_set.rows)["probabilities"]

    def fine_tune_teacher(self, index: int) -> dict[str, Tensor]:
        """The first teacher starts from the published weights, which makes the ensemble more diverse."""
        weights = self.get_result("adapted", self.adapt_encoder) if index > 0 else self.pretrained[1]
        (teacher, trainer, epoch_steps), dev = self.link_trainer, next(iter(self.evaluation_sets.values()))
        torch.manual_seed(index)
        teacher.reset(weights)

        def report() -> str:
            return dev.format_scores(self.predict_with_teacher(teacher.state_dict(), dev))

        schedule = Schedule(step_count=self.preset.teacher_epochs * epoch_steps)
        trainer.fit(
            self.iterate_gold_batches(1000 * index), schedule, self.get_checkpoint_path(f"teacher-{index}"), report
        )
        log(f"teacher-{index}: {report()}")
        return {name: tensor.clone() for name, tensor in self.labeller.teacher.state_dict().items()}

    def get_teacher(self, index: int) -> dict[str, Tensor]:
        return self.get_result(f"teacher-{index}", lambda: self.fine_tune_teacher(index))

    def report_predictions(self, model_name: str, split: str, probabilities: Tensor) -> None:
        directory = self.work_directory / "predictions"
        directory.mkdir(exist_ok=True)
        self.evaluation_sets[split].write_links(
            probabilities, directory / f"{model_name}-{split.replace('/', '-')}.jsonl"
        )
        if not split.endswith("test"):
            log(f"{model_name} on {split}: {self.evaluation_sets[split].format_scores(probabilities)}")

    def evaluate_teachers(self) -> None:
        teachers = [self.get_teacher(index) for index in range(self.preset.teacher_count)]
        for split, evaluation_set in self.evaluation_sets.items():
            predictions = [self.predict_with_teacher(weights, evaluation_set) for weights in teachers]
            self.report_predictions("teachers", split, torch.stack(predictions).mean(0))

    def label_rows(self) -> list[Batch]:
        """Each row is labelled by one teacher, so the students learn the ensemble's mean at the cost of one pass."""
        rows, parts = self.read_shards([*TOKEN_COLUMNS, "spans", "structure"]), []
        for index in range(self.preset.teacher_count):
            self.labeller.teacher.load_state_dict(self.get_teacher(index))
            projection = self.get_result(f"projection-{index}", lambda: self.labeller.fit_projection(rows))
            indices = torch.arange(index, len(rows["tokens"]), self.preset.teacher_count, device=DEVICE)
            for number, chunk in enumerate(indices.split(LABELLING_CHUNK_BATCHES * self.preset.labelling_batch)):

                def label_chunk() -> Batch:
                    labels = self.labeller.label_rows(select_rows(rows, chunk), projection)  # noqa: B023
                    return labels | {"row": chunk.clone(), "teacher": torch.full_like(chunk, index)}  # noqa: B023

                parts.append(self.get_result(f"labels-{index}-{number}", label_chunk))
        return parts

    def sample_paragraphs(self) -> Corpus:
        lines = (line for text in self.read_raw_texts() for line in text.split("\n")[:: config.PARSER_SAMPLE_STEP])
        return self.extractor.read_texts([line for line in dict.fromkeys(lines) if line])

    def label_dependencies(self) -> None:
        """Writes silver trees for the parser: each paragraph's text, and the offset from each phrase to its parent."""
        corpus = self.get_result("paragraphs", self.sample_paragraphs)
        arrays, labeller = Packer(corpus).build_unlabelled_rows(0), self.labeller
        labeller.teacher.load_state_dict(self.get_teacher(self.preset.teacher_count - 1))
        parents = labeller.predict_parents(move_to_device(arrays)).cpu().numpy()
        row, column = np.nonzero(arrays["phrases"] >= 0)
        # A root has offset 0, and a sentence that was too long for a row keeps the parser's tree.
        offsets = corpus.phrases["parent_offset"].copy()
        offsets[arrays["phrases"][row, column]] = (parents[row, column] - column).clip(min=0)
        starts = np.searchsorted(corpus.phrases["document"], np.arange(1, len(corpus.documents)))
        with zstandard.open(self.work_directory / "dependencies.jsonl.zst", "wt", encoding="utf-8") as file:
            for document, part in zip(corpus.documents, np.split(offsets, starts), strict=True):
                print(json.dumps([document["text"], part.tolist()], ensure_ascii=False), file=file)

    @cached_property
    def student_trainer(self) -> tuple[Students, Trainer]:
        torch.manual_seed(0)
        students = Students(self.preset.sizes, self.preset.embedding_shape, self.preset.teacher_count).to(DEVICE)
        return students, students.create_trainer(self.preset.student_batch)

    @cached_property
    def student_inputs(self) -> tuple[Batch, Tensor]:
        """The rows' `ids` and `structure`, and the vocabulary."""
        rows = self.read_shards(["features", "structure"])
        vocabulary = select_vocabulary(rows["features"], self.preset.embedding_shape[0])
        for part in rows["features"].split(10_000):
            part.copy_(look_up_ids(part, vocabulary))
        return {"ids": rows["features"], "structure": rows["structure"]}, vocabulary

    def train_students(self, parts: list[Batch]) -> tuple[Tensor, dict[str, Tensor]]:
        """Consumes the labels in `parts`. Returns the vocabulary and the weights."""
        (students, trainer), (inputs, vocabulary) = self.student_trainer, self.student_inputs
        labels = {name: torch.cat([part.pop(name) for part in parts]) for name in list(parts[0])}
        order = labels.pop("row").argsort()
        rows = inputs | {name: labels.pop(name)[order] for name in list(labels)}
        dev, batch_size = next(iter(self.evaluation_sets.values())), self.preset.student_batch

        def report() -> str:
            predictions = students.predict_rows(dev.rows, vocabulary, batch_size)
            return "".join(f"\n    {name}: {dev.format_scores(part)}" for name, part in predictions.items())

        log(f"students: {len(order)} rows")
        schedule = Schedule(seconds=self.preset.student_seconds, warmup=0.015, decay=0.8)
        trainer.fit(iterate_forever(rows, batch_size), schedule, self.get_checkpoint_path("students"), report)
        return vocabulary, students.state_dict()

    def evaluate_students(self, vocabulary: Tensor) -> None:
        students, _ = self.student_trainer
        for split, evaluation_set in self.evaluation_sets.items():
            for name, part in students.predict_rows(evaluation_set.rows, vocabulary, self.preset.student_batch).items():
                self.report_predictions(name, split, part)
