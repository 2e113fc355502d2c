import copy
import dataclasses
import json
import pickle

import pytest

import export
from export.versions import CARD
from tests.support import ROOT
from zoo.cards import Card, GeneratorCard, HedgerCard
from zoo.errors import UserError
from zoo.files import write_json

STORED = sorted((ROOT / "tests/fixtures/format1/models").glob("*/1"))
OWN = {"kind": "generator", "assets": ["gas"], "history_length": 1, "desk": {"name": "LNG"}}


@pytest.mark.parametrize("version", STORED, ids=lambda path: path.parent.name)
def test_a_stored_card_is_typed_and_writes_the_same_json(version, tmp_path):
    card, text = export.read_card(version), (version / CARD).read_text()
    assert card.expected_kind == card.kind
    assert card == json.loads(text)
    assert json.dumps(card, indent=1) + "\n" == text
    write_json(tmp_path / "card.json", card)
    assert (tmp_path / "card.json").read_text() == text
    for name, entry in card.items():
        assert getattr(card, name) == (tuple(entry) if isinstance(entry, list) else entry)


def test_a_plain_card_keeps_what_is_unknown_and_gains_nothing():
    card = Card.of(OWN)
    assert isinstance(card, GeneratorCard)
    assert card == OWN
    assert (card.returns, card.flags, card.simulated) == ((), {}, None)
    for twin in (pickle.loads(pickle.dumps(card)), copy.deepcopy(card)):
        assert (type(twin), twin, twin.assets) == (GeneratorCard, OWN, ("gas",))


def test_a_missing_entry_or_another_kind_is_a_users_mistake():
    with pytest.raises(UserError, match="no 'horizon'"):
        _ = GeneratorCard.of(OWN).horizon
    with pytest.raises(UserError, match="Give a hedger"):
        HedgerCard.of(OWN)


def test_a_card_cannot_be_changed():
    card = Card.of(OWN)
    with pytest.raises(dataclasses.FrozenInstanceError):
        card.kind = "hedger"
    with pytest.raises(TypeError, match="read-only"):
        card["kind"] = "hedger"
    assert Card.of(card | {"horizon": 5}).horizon == 5
