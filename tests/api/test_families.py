import inspect
import re

import pytest

import tiewise as tw
from tiewise.api.declaring import carried_out_by, documented
from tiewise.api.families import FAMILIES
from tiewise.cli.commands import COMMANDS


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_a_family_has_a_function_a_command_and_its_references(family):
    assert set(family.specified_by) & set(inspect.signature(getattr(tw, family.name)).parameters)
    assert COMMANDS[family.name].gives == "fit"
    listed = [re.search(r"\((\d{4})\)", work)[1] for work in family.references]
    assert re.findall(r"\d{4}", family.cited_as) == listed


def test_a_declared_function_hands_over_every_argument_and_documents_it():
    @documented({"size": "Shared.", "seed": "Shared."}, seed="Its own.")
    @carried_out_by(lambda name, arguments: (name, arguments))
    def model(network, *, size=2, seed=None):
        """Fit it."""

    assert model("data", seed=1) == ("model", {"network": "data", "size": 2, "seed": 1})
    assert (
        model.__doc__ == "Fit it.\n\nArgs:\n    network: The data.\n    size: Shared.\n    seed: Its own.\n"
    )
    with pytest.raises(TypeError, match=r"model\(\) got an unexpected keyword argument 'sead'"):
        model("data", sead=1)
