"""Build frames on a Spark cluster: mine each file on an executor, merge the shards in a tree, and build once.

    spark-submit --master URL scripts/spark_build.py CORPUS... --work DIRECTORY -o web.frames

The corpora and the work directory must have the same paths on every machine, as on NFS or a mounted bucket. renso is
sent to the executors. Existing shards are reused, so a failed job resumes when it is submitted again.
"""

import argparse
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from pyspark import SparkContext, SparkFiles, TaskContext

FAN_IN = 16
PACKAGE_ARCHIVE_NAME = "renso-package.tar"


def query_renso(executable: Path, *arguments: str | Path) -> bytes:
    """Run renso on the driver and return its standard output. Exit with its status if it fails."""
    process = subprocess.run([executable, *arguments], stdout=subprocess.PIPE, check=False)
    if process.returncode:
        raise SystemExit(process.returncode)
    return process.stdout


def distribute_renso(spark: SparkContext, executable: Path, staging_directory: Path) -> str:
    """Send renso to the executors, and return its name for `SparkFiles.get`."""
    with executable.open("rb") as file:
        is_launcher = file.read(2) == b"#!"
    if not is_launcher:
        spark.addFile(str(executable))
        return executable.name
    # pip installs a launcher script that names the driver's interpreter, so the package itself is sent.
    package = Path(os.fsdecode(query_renso(executable, "--package-directory")).rstrip("\r\n"))
    archive_stem = staging_directory / Path(PACKAGE_ARCHIVE_NAME).stem
    spark.addArchive(shutil.make_archive(str(archive_stem), "tar", package.parent, package.name))
    return PACKAGE_ARCHIVE_NAME


def run_on_executor(program_name: str, arguments: list[str]) -> str:
    """Run the renso that `distribute_renso` sent, and return its standard error."""
    path = SparkFiles.get(program_name)
    command = [sys.executable, "-m", "renso"] if program_name == PACKAGE_ARCHIVE_NAME else [path]
    environment = {**os.environ, "PYTHONPATH": path}
    process = subprocess.run(
        [*command, *arguments], env=environment, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    if process.returncode:
        raise RuntimeError(f"renso {shlex.join(arguments)} exited with status {process.returncode}: {process.stderr}")
    return process.stderr


def stage_user_dictionary(path: Path, work_directory: Path) -> Path:
    """Copy the dictionary to where the executors can read it, under a name that changes when its contents do."""
    contents = path.read_bytes()
    copy = work_directory / f"{hashlib.sha256(contents).hexdigest()[:24]}.dictionary"
    copy.write_bytes(contents)
    return copy


def get_shard_path(inputs: list[Path], options: list[str], work_directory: Path) -> Path:
    """Return a path that changes when the inputs or the options do."""
    identity = repr([options, [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in inputs]])
    return work_directory / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.counts"


def mine_shard(program_name: str, options: list[str], work_directory: Path, inputs: list[Path]) -> Path:
    """Mine or merge `inputs` into a shard, and save renso's warnings beside it with the suffix `.log`."""
    shard, task = get_shard_path(inputs, options, work_directory), TaskContext.get()
    log = shard.with_suffix(".log")
    if shard.exists() and log.exists():
        return shard
    # Attempts of one task can run at the same time, so each writes to its own directory.
    with tempfile.TemporaryDirectory(prefix=".attempt-", dir=work_directory) as directory:
        attempt_shard, attempt_log = Path(directory, shard.name), Path(directory, log.name)
        threads = ["--threads", str(task.cpus() if task else 1)]
        stderr = run_on_executor(
            program_name, ["mine", *map(str, inputs), "-o", str(attempt_shard), *threads, *options]
        )
        warnings = [line for line in stderr.splitlines(keepends=True) if line.startswith("renso: ")]
        attempt_log.write_text("".join(warnings), encoding="utf-8")
        attempt_log.replace(log)
        # Replacing the shard would change its modification time, and so the path of the shard that merges it.
        if not shard.exists():
            attempt_shard.replace(shard)
    return shard


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="a shared directory for shards; delete it afterwards")
    parser.add_argument("--renso", default="renso", help="the command that cargo or pip installed")
    parser.add_argument("--user-dictionary", type=Path, help="nouns to keep as one word, as for renso build")
    parser.add_argument("--mine-options", default="", help='such as --mine-options="--memory 2G --field body"')
    parser.add_argument("--build-options", default="")
    args = parser.parse_args()
    executable_path, work_directory = shutil.which(args.renso), args.work.resolve()
    if executable_path is None:
        parser.error(f"{args.renso}: no such program")
    executable, options = Path(executable_path).resolve(), shlex.split(args.mine_options)
    if any(option.startswith("--user-dictionary") for option in options):
        parser.error("pass --user-dictionary outside --mine-options, so that a change to it invalidates the shards")
    if args.user_dictionary and not args.user_dictionary.is_file():
        parser.error(f"{args.user_dictionary}: no such file")
    listing = query_renso(executable, "inputs", "--null", *(corpus.resolve() for corpus in args.corpora))
    files = dict.fromkeys(Path(os.fsdecode(name)) for name in listing.split(b"\0") if name)
    groups = [[file] for file in files if file.parent != work_directory]
    if not groups:
        parser.error("the corpora contain no files")
    work_directory.mkdir(parents=True, exist_ok=True)
    build_options = shlex.split(args.build_options)
    if args.user_dictionary:
        options += ["--user-dictionary", str(stage_user_dictionary(args.user_dictionary, work_directory))]
        build_options += options[-2:]
    with tempfile.TemporaryDirectory() as staging_directory, SparkContext(appName="renso build") as spark:
        mine = partial(
            mine_shard, distribute_renso(spark, executable, Path(staging_directory)), options, work_directory
        )
        while True:
            shards = spark.parallelize(groups, len(groups)).map(mine).collect()
            sys.stderr.writelines(shard.with_suffix(".log").read_text(encoding="utf-8") for shard in shards)
            if len(shards) <= FAN_IN:
                break
            groups = [shards[start : start + FAN_IN] for start in range(0, len(shards), FAN_IN)]
    command = [str(executable), "build", *map(str, shards), "-o", str(args.output), *build_options]
    raise SystemExit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    main()
