"""A saved tree whose checksum is right and whose nodes are not."""

from contextlib import suppress

from recurra import Classifier, StateError
from recurra.envelope import SAVED_MODEL
from synthetic import base, run


def test_the_links_of_a_node_that_is_not_in_use_are_dropped():
    model = Classifier("64KiB", learner="tree")
    run(model, base(600))
    content = SAVED_MODEL.unseal(model.to_bytes())
    grove = content["parts"]["grove"]
    genuine = grove["nodes"]
    node_bytes = len(genuine) // grove["capacity"]
    assert genuine.endswith(bytes(node_bytes))
    reloaded = []
    for cell in range(0, node_bytes, 2):
        grove["nodes"] = genuine[:-node_bytes] + bytes(cell) + b"\x8a\x8a" + bytes(node_bytes - cell - 2)
        with suppress(StateError):
            saved = Classifier.from_bytes(SAVED_MODEL.seal(content)).to_bytes()
            reloaded.append(SAVED_MODEL.unseal(saved)["parts"]["grove"]["nodes"])
    assert reloaded.count(genuine) == 3  # two children and a rival
