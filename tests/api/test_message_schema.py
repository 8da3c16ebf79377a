import json
import re
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from streamrec.layouts import LAYOUTS
from streamrec.wire.messages import KINDS, PersonPose, SourceStatus

DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = json.loads((DOCS / "messages.schema.json").read_text())
MANUAL = (DOCS / "messages.md").read_text()
VALIDATOR = Draft202012Validator(SCHEMA)


@pytest.fixture(scope="module")
def messages(command):
    options = ["--fast", "--publish-poses", "--jsonl", "-", "--bind", "tcp://127.0.0.1:*"]
    lines = subprocess.check_output([*command, "demo", *options]).splitlines()
    return [json.loads(line) for line in lines]


def test_real_messages_fit_the_schema(messages):
    Draft202012Validator.check_schema(SCHEMA)
    assert {message["type"] for message in messages} == set(KINDS)
    for message in messages:
        if message["type"] in ("event", "status") or message["seq"] % 10 == 0:
            VALIDATOR.validate(message)


def test_the_schema_requires_every_field(messages):
    for message in {(m["type"], m.get("phase")): m for m in messages}.values():
        for field in message:
            assert not VALIDATOR.is_valid({k: v for k, v in message.items() if k != field}), field


def test_the_schema_and_the_manual_name_every_field_and_layout():
    parts = SCHEMA["$defs"]
    parts = parts | {"person_pose": parts["pose"]["properties"]["people"]["items"]}
    for name, kind in (KINDS | {"source_status": SourceStatus, "person_pose": PersonPose}).items():
        assert tuple(parts[name]["properties"]) == kind.__struct_fields__
        assert [field for field in kind.__struct_fields__ if f"`{field}`" not in MANUAL] == []
    assert parts["pose"]["properties"]["layout"]["enum"] == list(LAYOUTS)
    assert all(f"`{name}`" in MANUAL for name in LAYOUTS)


def test_the_manuals_example_fits_the_schema():
    VALIDATOR.validate(json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.S)[1]))
