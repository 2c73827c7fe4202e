"""livemorph inspect"""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .outputs import INPUT_FILE, OUTPUT_FILE, PLOT_SUFFIXES, Outputs, force_option

if TYPE_CHECKING:
    from livemorph.model import Model


@click.command()
@click.argument("file", metavar="MODEL", type=INPUT_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every mode's variance.")
@click.option("--spectrum", type=OUTPUT_FILE, help="Plot each mode's variance to this picture.")
@click.option("--modes", type=OUTPUT_FILE, help="Draw the leading modes to this picture.")
@click.option("--shape-modes", type=OUTPUT_FILE, help="The same for the shape alone.")
@click.option(
    "--count",
    type=click.IntRange(1, 40),
    default=5,
    show_default=True,
    help="How many modes to draw.",
)
@force_option
def inspect(
    file: Path,
    as_json: bool,
    spectrum: Path | None,
    modes: Path | None,
    shape_modes: Path | None,
    count: int,
    force: bool,
) -> None:
    """Describe MODEL. Pictures may be .png, .jpg, .svg or .pdf."""
    from livemorph.model import Model

    outputs = Outputs([file], force)
    for path in (spectrum, modes, shape_modes):
        outputs.file(path, PLOT_SUFFIXES)
    model = Model.load(file)
    summary: dict[str, Any] = _summary(model) | {"bytes": file.stat().st_size}
    click.echo(json.dumps(summary, indent=2) if as_json else _text(summary))
    if spectrum:
        from .plots import plot_spectra

        plot_spectra(spectrum, {name: each["shares"] for name, each in summary["spaces"].items()})
    for path, textured in ((modes, bool(model.appearance)), (shape_modes, False)):
        if path:
            from .sheet import draw_modes

            draw_modes(path, model, count, textured)


def _summary(model: Model) -> dict[str, Any]:
    import numpy as np

    from livemorph.model.quality import compactness

    spaces = {"shape": model.shape, "texture": model.texture, "combined": model.combined}
    explained = compactness(model)._asdict()
    return {
        "version": model.version,
        "landmarks": model.landmarks,
        "dimensions": model.dimensions,
        "shape_only": model.appearance is None,
        "weight": model.weight,
        "effective_samples": model.shape.count,
        "settings": asdict(model.settings),
        "names": model.names,
        "contours": model.contours,
        "spaces": {
            name: {
                "values": len(space.mean),
                "modes": len(space.variances),
                "total_variance": space.total_variance,
                "variances": space.variances.tolist(),
                "shares": np.diff(explained[name]).tolist(),
            }
            for name, space in spaces.items()
            if space
        },
    }


def _text(summary: dict[str, Any]) -> str:
    settings = summary["settings"]
    texture = f"{settings['channels']}, about {settings['texture_size']:,} pixels"
    # As JSON strings, names from a file cannot steer the terminal.
    names = [json.dumps(name) if not name.isprintable() else name for name in summary["names"]]
    facts = {
        "landmarks": f"{summary['landmarks']} in {summary['dimensions']}D",
        "names": ", ".join(names[:8] + ["..."] * (len(names) > 8)) or "none",
        "contours": len(summary["contours"]),
        "texture": "none (shape only)" if summary["shape_only"] else texture,
        "weight": f"{summary['weight']:,.6g}",
        "samples": f"{summary['effective_samples']:,.0f} (effective)",
        "version": summary["version"],
        "size": f"{summary['bytes'] / 1e3:,.0f} kB",
    }
    lines = [f"{name:10} {value}" for name, value in facts.items()]
    lines += ["", f"{'':10} {'values':>7} {'modes':>6} {'kept':>7}  variance of the first modes"]
    for name, space in summary["spaces"].items():
        shares = space["shares"]
        first = "".join(f"{share:7.1%}" for share in shares[:5])
        kept = f"{sum(shares):.1%}" if shares else "-"
        lines.append(f"{name:10} {space['values']:7} {space['modes']:6} {kept:>7}{first}")
    return "\n".join(lines)
