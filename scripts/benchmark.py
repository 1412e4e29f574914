#!/usr/bin/env python3
"""Time renso beside MeCab on the same texts, and print Markdown tables.

Needs `mecab` with jumandic (Debian: mecab, mecab-jumandic-utf8), gzip and zstd, and `cargo build --release --examples
--bins`. Each TEXT is UTF-8 with a paragraph a line and a blank line between documents.
"""

import argparse
import html
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SENTENCE = "古い家を買った。"
READ_PARAGRAPHS_PROGRAM = "import sys; texts = open(sys.argv[1], encoding='utf-8').read().split('\\n\\n')\n"
RESOLVE_MANY_PROGRAM = (
    READ_PARAGRAPHS_PROGRAM + "import renso\nfor document in renso.Resolver().resolve_many(texts, 1): document."
)
RESOLVE_ONE_PROGRAM = f"import renso; renso.Resolver().resolve({SENTENCE!r}).links"
RESOLVE_LOOP_PROGRAM = (
    READ_PARAGRAPHS_PROGRAM + "import renso\nresolver = renso.Resolver()\nfor text in texts: resolver.resolve(text)."
)
PARQUET_PROGRAM = READ_PARAGRAPHS_PROGRAM + (
    "import pyarrow, pyarrow.parquet\npyarrow.parquet.write_table(pyarrow.table({'text': texts}), sys.argv[2])"
)
MODEL_SIZES = ("tiny", "base", "large")
GINZA_PROGRAM = (
    READ_PARAGRAPHS_PROGRAM + "import spacy\nfor _ in spacy.load('ja_ginza').pipe('\\n'.join(texts).split()): pass"
)
# Each command creates the named input file from standard input, before timing starts.
CONVERTERS = {
    "a.txt.zst": "zstd",
    "a.txt.gz": "gzip",
    "a.knp": "{renso} resolve --from paragraphs --engine generative --format knp",
    "a.counts": "{renso} mine -o {out}",
    "a.frames": "{renso} build -o {out}",
}
# The numerical libraries under spaCy would otherwise spin on every core.
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

Jobs = dict[str, list[str]]


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float


def run(command: list[str]) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{' '.join(command)}: status {child.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6)


def measure(jobs: Jobs, rounds: int) -> dict[str, Cost]:
    """Return median costs. Jobs are interleaved, so that changes in machine load affect all equally."""
    runs = [[run(command) for command in jobs.values()] for _ in range(rounds)]
    return {
        name: Cost(*map(statistics.median, zip(*((c.cpu, c.wall, c.megabytes) for c in costs), strict=True)))
        for name, costs in zip(jobs, zip(*runs, strict=True), strict=True)
    }


def encode_json(document: str) -> str:
    return json.dumps({"text": document}, ensure_ascii=False) + "\n"


def encode_cell(document: str) -> str:
    return '"' + document.replace('"', '""') + '"\n'


def encode_html(document: str) -> str:
    return "".join(f"<p>{html.escape(line)}</p>\n" for line in document.splitlines())


def encode_warc(document: str) -> str:
    response = "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + encode_html(document)
    return f"WARC/1.0\r\nWARC-Type: response\r\nContent-Length: {len(response.encode())}\r\n\r\n{response}\r\n\r\n"


def encode_dialogue(document: str) -> str:
    turns = zip(itertools.cycle(["田中", "佐藤"]), document.splitlines())
    return "".join(f"{speaker}：{line}\n" for speaker, line in turns) + "\n"


# By `--from` format: the file's header, and the function that encodes one document.
ENCODERS: dict[str, tuple[str, Callable[[str], str]]] = {
    "jsonl": ("", encode_json),
    "json": ("", encode_json),
    "csv": ("text\n", encode_cell),
    "tsv": ("text\n", encode_cell),
    # These two make one long document.
    "text": ("", lambda document: document + "\n\n"),
    "html": ("<html>", encode_html),
    "warc": ("", encode_warc),
    "wikiextractor": ("", lambda document: f'<doc id="1" url="" title="">\n{html.escape(document)}\n</doc>\n'),
    "dialogue": ("", encode_dialogue),
    "messages": ("", lambda document: document + "\nEOD\n"),
}


def convert(text: Path, target: Path, args: argparse.Namespace) -> None:
    """Stream the text by line, because a child's peak memory includes its parent's."""
    if target.suffix == ".parquet":
        subprocess.run([args.python, "-c", PARQUET_PROGRAM, text, target], check=True)
        return
    with text.open(encoding="utf-8") as lines, target.open("w", encoding="utf-8") as out:
        if target.name in CONVERTERS:
            command = [word.format(renso=args.renso, out=target) for word in CONVERTERS[target.name].split()]
            subprocess.run(command, stdin=lines, stdout=out, stderr=subprocess.DEVNULL, check=True)
            return
        header, encode = ENCODERS[target.suffix[1:]]
        out.write(header)
        groups = itertools.groupby(lines, key=str.isspace)
        out.writelines(encode("".join(group).strip()) for is_blank, group in groups if not is_blank)


def create_text_jobs(text: str, directory: str, args: argparse.Namespace) -> Jobs:
    one_thread, two_threads = ([args.renso, "--threads", threads] for threads in "12")
    out, paragraphs = ["-o", f"{directory}/out.counts"], ["resolve", text, "--from", "paragraphs", "--format"]
    jobs = {"mine": [*one_thread, "mine", text, *out]}
    jobs |= {
        f"mine, {kind}": [*one_thread, "mine", f"{directory}/a.{kind}", *out] for kind in ("txt.zst", "txt.gz", "jsonl")
    }
    jobs |= {
        "mine, txt.zst, two threads": [*two_threads, "mine", f"{directory}/a.txt.zst", *out],
        "mine --full-parse": [*one_thread, "mine", "--full-parse", text, *out],
        "build from counts": [*one_thread, "build", f"{directory}/a.counts", "-o", f"{directory}/out.frames"],
    }
    jobs |= {
        f"frames {action}": [*one_thread, "frames", action, "--frames", f"{directory}/a.frames"]
        for action in ("stats", "export")
    }
    for engine in ("generative", "salience", "murata"):
        jobs[f"resolve, {engine}"] = [*one_thread, *paragraphs, "json", "--engine", engine]
    jobs["resolve"] = [*one_thread, *paragraphs, "json"]
    jobs["resolve, two threads"] = [*two_threads, *paragraphs, "json"]
    formats = ("csv", "events", "knp", "tree", "filled", "standalone", "html")
    jobs |= {f"resolve to {name}": [*one_thread, *paragraphs, name] for name in formats}
    jobs["resolve --explain"] = [*one_thread, *paragraphs, "json", "--explain"]
    jobs |= {f"resolve, {size}": [*jobs["resolve"], "--model-size", size] for size in MODEL_SIZES}
    jobs["resolve --topic"] = [*jobs["resolve"], "--topic", "観光地"]
    for kind in [*(name for name in ENCODERS if name != "messages"), "knp", *["parquet"] * bool(args.python)]:
        source = [f"{directory}/a.{kind}", "--from", kind]
        jobs[f"resolve from {kind}"] = [*one_thread, "resolve", *source, "--format", "json"]
    long_document = ["resolve", f"{directory}/a.text", "--from", "text", "--format", "json"]
    jobs["resolve from text, two threads"] = [*two_threads, *long_document]
    jobs["kwja"] = [*one_thread, "kwja", "--filename", f"{directory}/a.messages"]
    jobs["Rust"] = [str(Path(args.renso).parent / "examples/paragraphs"), text]
    if args.python:
        for (name, program), action in itertools.product(
            [("resolve_many", RESOLVE_MANY_PROGRAM), ("resolve in a loop", RESOLVE_LOOP_PROGRAM)],
            ["to_json()", "links"],
        ):
            jobs[f"Python, {name}, {action}"] = [args.python, "-c", program + action, text]
    if args.ginza:
        jobs["GiNZA"] = [args.ginza, "-c", GINZA_PROGRAM, text]
    return {name: job for name, job in jobs.items() if re.search(args.only, name)}


def time_text(text: Path, mecab: list[str], args: argparse.Namespace) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as directory:
        jobs = create_text_jobs(str(text), directory, args)
        for name in {word for job in jobs.values() for word in job if word.startswith(f"{directory}/a.")}:
            convert(text, Path(name), args)
        return measure({"mecab": [*mecab, str(text)]} | jobs, args.rounds)


def time_sentence(mecab: list[str], args: argparse.Namespace) -> dict[str, Cost]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(SENTENCE, file=file, flush=True)
        jobs = {"mecab": [*mecab, file.name]}
        jobs["resolve, generative"] = [args.renso, "resolve", file.name, "--engine", "generative"]
        jobs |= {f"resolve, {size}": [args.renso, "resolve", file.name, "--model-size", size] for size in MODEL_SIZES}
        if args.python:
            jobs["Python"] = [args.python, "-c", RESOLVE_ONE_PROGRAM]
        costs = measure(jobs, 21)
        return costs | measure({"GiNZA": [args.ginza, "-c", GINZA_PROGRAM, file.name]} if args.ginza else {}, 1)


def print_table(title: str, costs: dict[str, Cost]) -> None:
    """Print costs relative to the first job."""
    first, baseline = next(iter(costs.items()))
    print(f"| {title} | CPU seconds | against {first} | wall seconds | peak MB |\n| --- | ---: | ---: | ---: | ---: |")
    for name, cost in costs.items():
        print(f"| {name} | {cost.cpu:.4g} | {cost.cpu / baseline.cpu:.3g} | {cost.wall:.4g} | {cost.megabytes:.0f} |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs="*", metavar="TEXT")
    parser.add_argument("--renso", default="target/release/renso")
    parser.add_argument("--dictionary", default="/var/lib/mecab/dic/juman-utf8")
    parser.add_argument("--python", help="an interpreter that has renso and pyarrow")
    parser.add_argument("--ginza", help="an interpreter that has ja_ginza; give it a short TEXT")
    parser.add_argument("--gold", help="gold files, for eval and sweep")
    parser.add_argument("--only", default="", help="a pattern for the jobs to run on each TEXT")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    mecab = ["mecab", "-d", args.dictionary, "-b", "1000000"]
    for text in args.texts:
        print_table(text.name, time_text(text, mecab, args))
    print_table("one sentence, whole process", time_sentence(mecab, args))
    if args.gold:
        jobs = {command: [args.renso, "--threads", "1", command, args.gold] for command in ("eval", "sweep")}
        print_table("gold", measure(jobs, args.rounds))


if __name__ == "__main__":
    main()
