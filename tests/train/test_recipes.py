import pytest

from streamrec.errors import InputError
from streamrec.train.recipe import built_in_recipes, load_recipe
from streamrec.train.tables import load_tables


@pytest.mark.parametrize("name", built_in_recipes())
def test_built_in_recipes_load(name):
    assert load_recipe(name).optimizer.epochs > 0


@pytest.mark.parametrize(
    ("name", "epochs", "rate", "milestones", "beta"),
    [
        ("ucla", 65, 0.01, (50,), 0.1),
        ("ntu60-xsub", 75, 0.001, (45, 55), 0.01),
        ("ntu60-xview", 75, 0.001, (45, 55), 0.01),
        ("ntu120-xsub", 75, 0.001, (45, 55), 0.05),
        ("ntu120-xset", 75, 0.001, (45, 55), 0.05),
    ],
)
def test_the_papers_recipes_have_its_settings(name, epochs, rate, milestones, beta):
    recipe = load_recipe(f"paper-{name}")
    sgd = recipe.optimizer
    assert (sgd.kind, sgd.momentum, sgd.weight_decay) == ("sgd", 0.9, 0.001)
    assert (sgd.epochs, sgd.rate, sgd.milestones, recipe.congt.beta) == (
        epochs,
        rate,
        milestones,
        beta,
    )
    assert recipe.data.split == name.replace("ucla", "test")


def test_every_row_of_every_table_is_a_recipe():
    for table in load_tables().values():
        for row in table.rows:
            for member in row.fuse or [()]:
                recipe = load_recipe(row.recipe or table.recipe, [*row.set, *member])
                assert recipe.protocol.linear_epochs or not row.before_linear


def test_a_file_extends_a_recipe_and_overrides_come_last(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "paper-ucla"\n[congt]\nbeta = 2\ndropout = 0.5')
    (tmp_path / "b.toml").write_bytes(b'\xef\xbb\xbfextends = "a.toml"\r\nseed = 3\r\n')
    overrides = ["congt.beta = 1e-2", "input.streams=[bone, motion]", "network.kind=2s-agcn"]
    recipe = load_recipe(tmp_path / "b.toml", overrides)
    assert (recipe.seed, recipe.congt.beta, recipe.congt.dropout) == (3, 0.01, 0.5)
    assert (recipe.input.streams, recipe.input.frames) == (("bone", "motion"), 52)
    assert recipe.network.kind == "2s-agcn"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("congt.betta=1", "betta"),
        ("congt.beta=much", "congt.beta"),
        ("congt.beta=nan", "congt.beta"),
        ("congt.beta", "KEY=VALUE"),
        ("optimizer.epochs=0", "optimizer.epochs"),
        ("input.layout=body-13", "kinect-20"),
        ("input.layout=tree", "unknown layout"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        load_recipe("ucla-quick", [override])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "ucla-quick"),
        (b"[data", "not a TOML"),
        (b"\xff\xfe", "UTF-8"),
        (b'extends = "r.toml"', "itself"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "r.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_recipe(tmp_path / "r.toml")
