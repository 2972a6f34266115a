from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from artifacts.importing import import_outcomes
from powercontext.management.base import OperatorCommand, operator_access


class Command(OperatorCommand):
    help = "Load task outcomes from a JSON Lines file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help='one {"source_id": ..., "outcome": ...} on each line')
        parser.add_argument("--scope", metavar="ID", required=True, help="a scope id, or `default`")

    def handle(self, *, file: Path, scope: str, **options: Any) -> None:
        access = operator_access(scope)
        counts: Counter[str] = Counter()
        try:
            with (
                file.open("rb") as lines,
                # With disable=None, the bar is drawn on a terminal only.
                tqdm(
                    total=file.stat().st_size, unit="B", unit_scale=True, leave=False, disable=None
                ) as progress,
            ):
                for line in import_outcomes(access, lines):
                    counts[line.result] += 1
                    progress.update(line.size)
                    if line.problem:
                        progress.clear()
                        self.stderr.write(f"{file}: line {line.number}: {line.problem}")
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        if counts.total() == counts["blank"]:
            raise CommandError(f"{file} is empty.")
        self.stdout.write(
            f"{counts['imported']} imported, {counts['known']} already there, {counts['refused']} refused."
        )
        if counts["refused"]:
            raise CommandError(
                "Mend the lines above and import the file again; what is already there is skipped."
            )
