"""The `train` command as a real process: killed, resumed, and under torchrun."""

import os
import subprocess
import sys

import pytest
import torch
from generated_clips import TINY, write_ucla

from streamrec.train.recipe import load_recipe
from streamrec.train.run import train

SETTINGS = (*TINY, "gtcr.enabled=true", "optimizer.ema=0.9", "congt.dropout=0.2")


@pytest.fixture(scope="module")
def ucla(tmp_path_factory):
    return write_ucla(tmp_path_factory.mktemp("ucla"))


def arguments(data, out, settings):
    options = [word for setting in settings for word in ("--set", setting)]
    return ["train", "ucla-quick", "--data", str(data), "--out", str(out), *options]


def state(out):
    return torch.load(out / "checkpoint.pt")["state"]


def test_a_killed_run_resumes_to_the_same_weights(command, ucla, tmp_path):
    phases = "protocol.pretrain_epochs=1", "optimizer.epochs=12", "protocol.linear_epochs=1"
    settings = (*SETTINGS, *phases)
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    line = command + arguments(ucla, killed, [*settings, "machine.checkpoint_s=0"])
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        assert any(said.startswith("joint 2/") for said in process.stderr)
        process.kill()
    assert 3 < state(killed)["step"] < 39
    train(load_recipe("ucla-quick", settings), ucla, killed)
    train(load_recipe("ucla-quick", settings), ucla, whole)
    torch.testing.assert_close(
        state(killed)["objective"], state(whole)["objective"], rtol=0, atol=0
    )


def test_a_run_stopped_between_any_two_steps_resumes_exactly(ucla, tmp_path, monkeypatch):
    from streamrec.train import loop

    phases = "protocol.pretrain_epochs=1", "protocol.linear_epochs=1", "machine.checkpoint_s=0"
    recipe, save = load_recipe("ucla-quick", (*SETTINGS, *phases)), loop.save_checkpoint
    whole = train(recipe, ucla, tmp_path / "whole")

    def save_and_stop(*parts):
        save(*parts)
        raise KeyboardInterrupt

    monkeypatch.setattr(loop, "save_checkpoint", save_and_stop)
    for _ in range(12):
        with pytest.raises(KeyboardInterrupt):
            train(recipe, ucla, tmp_path / "stopped")
    resumed = train(recipe, ucla, tmp_path / "stopped")
    assert resumed["after_joint_training"] == whole["after_joint_training"]
    states = (state(tmp_path / name)["objective"] for name in ("whole", "stopped"))
    torch.testing.assert_close(*states, rtol=0, atol=0)


_EACH_RANK = """
import os, sys, torch
from streamrec.cli.main import main
from streamrec.train import loop

def run_and_keep(self, score, run=loop.Loop.run):
    metrics = run(self, score)
    gtcr, parameters = self._objective.gtcr.state_dict(), list(self._objective.parameters())
    torch.save([gtcr, parameters], f"{sys.argv[0]}.{os.environ['RANK']}")
    return metrics

loop.Loop.run = run_and_keep
main()
"""


def test_two_processes_share_their_weights_and_banks(ucla, tmp_path, free_endpoint):
    (script := tmp_path / "each_rank.py").write_text(_EACH_RANK)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    address = ["--master-addr=127.0.0.1", f"--master-port={free_endpoint().rpartition(':')[2]}"]
    settings = *SETTINGS, "protocol.pretrain_epochs=1", "protocol.linear_epochs=1"
    line = [*torchrun, *address, script, *arguments(ucla, tmp_path / "run", settings)]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(line, capture_output=True, text=True, env=loopback, timeout=240)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The results are in") == 1
    first, second = (torch.load(f"{script}.{rank}") for rank in range(2))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    # One process alone sees 24 clips, so more mistakes than that were gathered from both.
    assert first[0]["sample_bank.counts"][:, 0].sum() > 24
    assert (tmp_path / "run/model.streamrec").exists()


@pytest.mark.parametrize("words", [["train", "ucla-quick", "--out", "x"], ["eval", "default"]])
@pytest.mark.parametrize("absent", ["torch", "torch scipy sklearn filelock matplotlib onnx"])
def test_on_the_base_install_the_command_names_the_extra(tmp_path, words, absent):
    code = f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))\n"
    code += "from streamrec.cli.main import main; main()"
    line = [sys.executable, "-c", code, *words, "--data", "."]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert ".[train]" in done.stderr
