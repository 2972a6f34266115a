"""Time `powercontext skills scan --json`, start-up included, over generated packages of realistic size.

python -m benchmarks.skill_scan [--packages N] [--runs N]
"""

import json
import os
import random
import statistics
import subprocess
import sysconfig
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

PROGRAM = Path(sysconfig.get_path("scripts"), "powercontext")
TARGET_SECONDS_PER_THOUSAND = 3
# Share of packages, other files, their bytes in all, and the bytes of SKILL.md.
SIZES = [(60, 0, 0, 6_000), (30, 6, 60_000, 12_000), (9, 30, 600_000, 25_000), (1, 82, 5_600_000, 74_000)]
SENTENCE = "Run `make check`, read what it prints, and fix the first failure before the next.\n"


def write_packages(root: Path, count: int) -> None:
    generator = random.Random(0)
    sizes = [size for share, *size in SIZES for _ in range(share)]
    for number in range(count):
        files, files_bytes, entrypoint_bytes = sizes[number % len(sizes)]
        folder = root / f"skill-{number}"
        folder.mkdir(parents=True)
        header = f"---\nname: {folder.name}\ndescription: {SENTENCE.strip() * 4}\nlicense: MIT\n---\n\n"
        (folder / "SKILL.md").write_text(header + SENTENCE * (entrypoint_bytes // len(SENTENCE)))
        for index in range(files):
            path = folder / ("scripts", "references", "assets/templates")[index % 3] / f"file-{index}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(generator.randbytes(files_bytes // files))


def time_scan(home: Path, agent: str, expected: int) -> float:
    command = [PROGRAM, "skills", "scan", "--agent", agent, "--json"]
    started = time.perf_counter()
    result = subprocess.run(command, cwd=home, env={"HOME": str(home)}, capture_output=True, check=True)
    seconds = time.perf_counter() - started
    found = sum(skill["locator"].startswith(str(home)) for skill in json.loads(result.stdout)["skills"])
    if found != expected:
        raise click.ClickException(f"{agent} found {found} of {expected} packages.")
    return seconds


@click.command(help=__doc__)
@click.option("--packages", default=1000, type=click.IntRange(1000, 5000))
@click.option("--runs", default=5, type=click.IntRange(1))
def main(packages: int, runs: int) -> None:
    with TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        root = home / ".agents/skills"
        write_packages(root, packages)
        (home / ".claude").mkdir()
        (home / ".claude/skills").symlink_to(root)
        sizes = [path.stat().st_size for path in root.rglob("*") if path.is_file()]
        click.echo(
            f"{packages:,} packages, {len(sizes):,} files, {sum(sizes) / 1e6:.0f} MB, in the page cache"
        )
        medians = []
        for agent in ("claude-code", "codex"):
            times = [time_scan(home, agent, packages) for _ in range(runs)]
            medians.append(statistics.median(times))
            click.echo(f"{agent}: median {medians[-1]:.2f} s, slowest {max(times):.2f} s of {runs} runs")
    click.echo(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    if max(medians) > TARGET_SECONDS_PER_THOUSAND * packages / 1000:
        raise click.ClickException(f"Slower than {TARGET_SECONDS_PER_THOUSAND} s for 1,000 packages.")


if __name__ == "__main__":
    main()
