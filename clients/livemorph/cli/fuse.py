"""livemorph fuse"""

from pathlib import Path

import click
from tqdm import tqdm

from .lists import split_numbers
from .outputs import INPUT_FILE, OUTPUT_FILE, Outputs


class _Fuse(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Take `--weights 1 2` as `--weights 1,2`: click has no option of open length."""
        joined: list[str] = []
        for word in args:
            if joined[-2:-1] == ["--weights"] and split_numbers(word):
                joined[-1] += f" {word}"
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)


@click.command(cls=_Fuse)
@click.argument("files", metavar="MODEL...", nargs=-1, required=True, type=INPUT_FILE)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The model file to write.")
@click.option(
    "--weights",
    metavar="W1,W2,...",
    help="One for each model; it multiplies the weight of that model's samples. By default all 1.",
)
def fuse(files: tuple[Path, ...], output: Path, weights: str | None) -> None:
    """Fuse models into the model of all their samples. No images are needed."""
    from livemorph import model as models
    from livemorph.model.fusion import check_compatible

    factors = [1.0] * len(files) if weights is None else split_numbers(weights)
    if len(factors) != len(files):
        raise ValueError(f"--weights must be {len(files)} numbers, one a model, not {weights!r}")
    Outputs(files).model(output)
    parts: list[models.Model] = []
    for file in tqdm(files, desc="Loading", unit=" models", disable=None, leave=False):
        parts.append(models.Model.load(file))
        try:
            check_compatible(parts[0], parts[-1])
        except models.IncompatibleError as error:
            raise models.IncompatibleError(f"{files[0]} and {file}: {error}") from None
    fused = models.fuse(parts, factors)
    fused.save(output)
    for file, part, factor in zip(files, parts, factors, strict=True):
        click.echo(f"{factor * part.weight / fused.weight:7.1%}  {file}")
    click.echo(f"Saved their fusion to {output}.")
