#!/usr/bin/env python3
"""Train the teachers, label the raw text, and distil the encoders into WORK/export. A killed run resumes."""

from pathlib import Path

import config
from arguments import create_parser
from corpus import Extractor
from huggingface_hub import snapshot_download
from pipeline import Pipeline
from pretrained import convert_checkpoint
from reference import export_with_reference
from runtime import IS_GPU


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "--pretrained", type=Path, help=f"a model directory to use in place of {config.PRETRAINED_MODEL}"
    )
    parser.add_argument("--preset", choices=config.PRESETS, default="gpu" if IS_GPU else "cpu")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    vocabulary_path, weights_path = args.work / "vocabulary.json", args.work / "pretrained.pt"
    if not weights_path.exists():
        patterns = ["config.json", "tokenizer.json", "model.safetensors"]
        directory = args.pretrained or Path(snapshot_download(config.PRETRAINED_MODEL, allow_patterns=patterns))
        convert_checkpoint(directory, vocabulary_path, weights_path)
    extractor = Extractor(args.extractor, vocabulary_path)
    pipeline = Pipeline(args.data, args.own, args.work, extractor, config.PRESETS[args.preset])
    pipeline.get_result("shards", pipeline.write_shards)
    pipeline.get_result("teacher-evaluation", pipeline.evaluate_teachers)
    pipeline.get_result("dependencies", pipeline.label_dependencies)
    vocabulary, weights = pipeline.get_result("students", lambda: pipeline.train_students(pipeline.label_rows()))
    students, _ = pipeline.student_trainer
    students.load_state_dict(weights)
    pipeline.evaluate_students(vocabulary)
    export_with_reference(students, vocabulary, pipeline.extractor, args.work / "export")


if __name__ == "__main__":
    main()
