"""Make the shipped weights from a recipe."""

from pathlib import Path

import click
import numpy as np
from tqdm import trange

from dataset_builder.pretraining.bridge import BridgeLabels
from dataset_builder.pretraining.corpus import Corpus
from dataset_builder.pretraining.recipe import RECIPES, Recipe
from dataset_builder.pretraining.refinement import Refinement
from dataset_builder.pretraining.students import pretrain, refine, train_scout
from pyccreact.cli.evaluate import print_report
from pyccreact.potential import load
from pyccreact.potential.weights import write_weights
from pyccreact.training.calibration import calibrate
from pyccreact.training.data import read_dataset
from pyccreact.training.evaluation import evaluate

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("reactions", type=FILE)
@click.argument("wheel", type=FILE)
@click.option("--out", type=FOLDER, required=True)
@click.option("--recipe", "path", type=FILE, default=RECIPES / "pretraining.toml")
@click.option("--bridge", type=FOLDER, help="Where DFT labels are kept; OUT/bridge by default.")
@click.option("--device", default="cpu", help="Where to train: cpu, cuda or cuda:N.")
def main(
    reactions: Path, wheel: Path, out: Path, path: Path, bridge: Path | None, device: str
) -> None:
    """Label geometries with the corrected teacher and train on them. Run it again to resume.

    REACTIONS is a CSV table of barriers with its XYZ file beside it, and WHEEL the file that
    `pip download --no-deps mlatom==3.25.5` fetches.
    """
    recipe = Recipe.read(path)
    corpus, plan = Corpus(recipe, reactions, wheel, out), recipe.training
    for index in trange(recipe.static.shards, desc="static shards"):
        corpus.taught("static", index)
    train_scout(corpus.training_set(static=plan.scout_shards, dynamic=0), plan, out, device=device)
    for index in trange(recipe.dynamic.shards, desc="dynamic shards"):
        corpus.taught("dynamic", index)
    frames = corpus.training_set(static=recipe.static.shards, dynamic=recipe.dynamic.shards)
    validation, barriers = corpus.taught("validation"), corpus.barriers(validation=False)
    walled = corpus.walled(frames, recipe.anchor_copies)
    models = {
        "ccreact-pretrained": (
            pretrain(frames, walled, validation, plan, out, device=device),
            validation,
        )
    }
    refinement = Refinement(
        corpus, BridgeLabels(recipe, reactions, bridge or out / "bridge"), device
    )
    frames, realigned = refinement.training_set(), refinement.corpus.taught("validation")
    models["ccreact"] = refine(frames, realigned, barriers, recipe, out, device=device), realigned
    held_out = read_dataset("ccreact-data", split="validation")
    held_barriers = corpus.barriers(validation=True)
    for which, each in (("first", corpus), ("second", refinement.corpus)):
        error = np.sqrt(np.nanmean(each.teacher_errors() ** 2))
        click.echo(f"The {which} teacher's RMSE on the validation barriers is {error:.4f} eV")
    for name, (model, validation) in models.items():
        weights = calibrate(model.weights, validation, held_out=held_out, differences=held_barriers)
        write_weights(weights, out / name)
        model = load(out / name)
        click.echo(f"\n{out / name}, on its teacher's validation labels and validation barriers")
        print_report(evaluate(validation, model=model))
        print_report(evaluate(held_barriers, model=model))


if __name__ == "__main__":
    main()
