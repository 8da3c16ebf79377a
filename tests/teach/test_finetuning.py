import pytest
from acted import motion, write

from streamrec.errors import InputError
from streamrec.model.file import load_model
from streamrec.train.recipe import load_recipe
from streamrec.train.run import train


def test_finetuning_learns_from_the_same_folders_and_keeps_the_built_in_rules(tmp_path):
    for person in range(5):
        write(tmp_path / "in" / "tilt" / f"{person}.joints", motion("tilt", person=person))
    quick = ["data.windows=1000", "optimizer.epochs=2", "optimizer.batch=32", "machine.threads=1"]
    metrics = train(load_recipe("finetune", quick), tmp_path / "in", tmp_path / "out")
    base, tuned = load_model(), load_model(tmp_path / "out" / "model.streamrec")
    assert tuned.spec.labels == (*base.spec.labels, "tilt")
    assert tuned.spec.rule("wave") == base.spec.rule("wave")
    assert tuned.weights != base.weights
    assert (metrics["examples"], metrics["held_out"]) == (4, 1)
    assert metrics["top1_taught"] > 0.7


def test_it_needs_a_model_to_start_from(tmp_path):
    with pytest.raises(InputError, match="needs start_from"):
        train(load_recipe("finetune", ['start_from=""']), tmp_path, tmp_path / "out")
