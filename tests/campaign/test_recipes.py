import json
import re
from pathlib import Path

import pytest
from ase import Atoms
from click.testing import CliRunner

from dataset_builder.campaign.forecast import forecast
from dataset_builder.campaign.reading import RecipeError, read_plan, read_recipe
from dataset_builder.cli import main
from dataset_builder.sampling.pool import smiles_seed
from pyccreact.structures import write
from tests.campaign.samples import HYDROGEN

SECOND = '\n[[stage]]\nname = "{}"\nlevel = "{}"\ncompare = ["pbe0"]'
MISTAKES = [
    ("count = 6", "count = 6, cuont = 1", "unknown key stage[0].sample[0].cuont"),
    ("[seeds]", "[explorer]\npretraining = { step = 1 }\n[seeds]", "key explorer.pretraining.step"),
    ("[seeds]", "[explorer]\nnetwork = { l_max = 9 }\n[seeds]", "explorer.network: l_max must be"),
    ("count = 6", 'count = "6"', "stage[0].sample[0].count: Input should be a valid integer"),
    ("count = 6", "count = true", "stage[0].sample[0].count"),
    ("count = 6", "count = 0", "stage[0].sample[0].count"),
    ('level = "uccsdt"', "", "stage[0].level: missing"),
    ('"uccsdt"', '"ccsd"', "not 'ccsd'"),
    ('"uccsdt"', '"uccsdt"\ncore_hours = nan', "stage[0].core_hours"),
    ('"uccsdt"', '"uccsdt"\ngiven = ["lost.xyz"]', "stage[0].given[0]: there is no file"),
    ("[seeds]", '[seeds]\nreaction_files = ["lost.csv"]', "seeds.reaction_files[0]: there is no"),
    ("[seeds]", '[explorer]\nstart = "lost"\n[seeds]', "explorer.start: there is no file"),
    ("[seeds]", '[explorer]\nstart = "."\n[seeds]', "explorer.start: cannot load the model"),
    ('"first"', '"../first"', "stage[0].name"),
    ('"[H][H]"', '"C("', "seeds.smiles: 'C(' is not valid SMILES"),
    ('"[H][H]"', '"C O"', "'C O' is not valid SMILES"),
    ('"[H][H]"', '"[OH-]"', "is charged"),
    ('"[H][H]"', '"CS"', "seeds.smiles: 'CS'"),
    ('"[H][H]"', '"C>>O"', "have different atoms"),
    ('"[H][H]"', f'"{"C" * 500}"', "more than 100 atoms"),
    ('"radical"', '"neb"', "no seed of this size suits neb"),
    ('"radical"', '"string"', "string needs a model"),
    ("count = 6", "count = 6, grow = true", "grow belongs to"),
    ("6 }", '6 }, { sampler = "radical", count = 1 }', "two quotas of radical"),
    ("6 }]", "6 }]" + SECOND.format("first", "uccsdt"), "two stages are named 'first'"),
    ("6 }]", "6 }]" + SECOND.format("b", "pbe0") + SECOND.format("c", "uccsdt"), "must follow"),
    ("[seeds]", "format_version = 2\n[seeds]", "format_version"),
    ("[seeds]", "[seeds", "line 3"),
]


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_a_mistake_is_named_before_any_work(recipe, tmp_path, old, new, message):
    result = invoke("run", recipe(HYDROGEN.replace(old, new)), "--out", tmp_path / "out", "--json")
    assert result.exit_code == 2
    assert message in json.loads(result.stdout)["error"]
    assert not (tmp_path / "out").exists()


def test_an_unknown_recipe_lists_the_shipped_ones():
    with pytest.raises(RecipeError, match="paper, release, tiny"):
        read_recipe("tiney")


def test_a_recipe_saved_on_windows(tmp_path):
    path = tmp_path / "recipe.toml"
    path.write_text(HYDROGEN, encoding="utf-8-sig", newline="\r\n")
    assert read_recipe(path)[0].name == "hydrogen"
    path.write_text(HYDROGEN, encoding="utf-16")
    with pytest.raises(RecipeError, match="save it as UTF-8"):
        read_recipe(path)


def write_reactions(table, *reactions):
    frames, rows = [], ["id,stoichiometry,reference_eV"]
    for n, seed in enumerate(map(smiles_seed, reactions)):
        geometries = {"r": seed.positions, "ts": 1.1 * seed.positions, "p": seed.product}
        frames += [Atoms(seed.numbers, x, info={"name": f"{k}{n}"}) for k, x in geometries.items()]
        rows.append(f"rxn{n},ts{n}:1 r{n}:-1,1.0")
    write(table.with_suffix(".xyz"), frames)
    table.write_text("\n".join(rows))


def test_seeds_that_match_a_test_reactant_are_left_out(recipe, tmp_path):
    write_reactions(tmp_path / "train.csv", "C=CO>>CC=O", "C1CO1>>C=CO", "C=O>>[CH]O")
    write_reactions(tmp_path / "test.csv", "O=CC>>C1CO1")
    seeds = """
        smiles = ["CC=O", "C=CO", "OO", "C#N>>[C-]#[NH+]"]
        reaction_files = ["train.csv"]
        test_sets = ["test.csv"]
        exclude = ["O=C", "OO"]
    """
    pool = read_plan(recipe(HYDROGEN.replace('smiles = ["[H][H]"]', seeds))).pool
    assert [seed.origin for seed in pool.molecules] == ["C=CO"]
    assert [seed.origin for seed in pool.reactions] == ["C#N>>[C-]#[NH+]", "train:rxn1"]


def test_a_reaction_file_that_lacks_a_structure(recipe, tmp_path):
    write_reactions(table := tmp_path / "train.csv", "C=O>>[CH]O")
    table.write_text(table.read_text().replace("rxn0", "rxn7"))
    with pytest.raises(RecipeError, match=re.escape("structure 'r7'")):
        read_plan(recipe(HYDROGEN.replace("[seeds]", '[seeds]\nreaction_files = ["train.csv"]')))


def test_a_budget_caps_the_estimate(recipe):
    text = HYDROGEN.replace("count = 6", "count = 600000")
    [free] = forecast(read_plan(recipe(text)))
    [capped] = forecast(read_plan(recipe(text + "core_hours = 2")))
    assert (free.labels, capped.core_hours) == (600_000, 2)
    assert capped.labels == pytest.approx(free.labels * 2 / free.core_hours, abs=1)


def test_the_paper_recipe_has_the_paper_s_counts():
    estimate = json.loads(invoke("run", "paper", "--dry-run", "--json").stdout)
    counts = {"wb97x": 0, "uccsdt": 0}
    for stage in estimate["stages"]:
        counts[stage["level"]] += stage["labels"]
    assert counts == {"wb97x": 270_720, "uccsdt": 3_119}
    assert 500 < estimate["core_hours"] < 5000
    assert 13 < estimate["memory_gb"] < 40


def test_the_release_recipe_goes_past_the_paper_with_every_sampler():
    plan = read_plan("release")
    stages = [stage for stage in plan.recipe.stage if not stage.compare]
    assert len({quota.sampler for stage in stages for quota in stage.sample}) == 8
    assert sum(q.count * stage.rounds for stage in stages for q in stage.sample) > 3_119
    assert [len(each.numbers) for each in plan.given["largest"]] == [16]


def test_the_manual_s_recipe_is_valid(recipe):
    page = (Path(__file__).parents[2] / "docs" / "campaigns.md").read_text(encoding="utf-8")
    plan = read_plan(recipe("\n".join(re.findall(r"```toml\n(.*?)```", page, re.S))))
    assert (len(plan.pool.reactions), len(plan.recipe.execution.parsl.classes)) == (2, 2)
