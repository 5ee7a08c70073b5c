"""What Portproof's own stand-ins lack is never blamed on upstream."""

import copy
import re

import numpy as np
import pytest
from helpers import ROOT, check, write_port

from portproof.adapters.backend import Entry
from portproof.adapters.helpers.stand_in import ABSENT, Lacking, StandIn, partly
from portproof.adapters.process.worker import calls
from portproof.adapters.process.worker.binding import Hooks
from portproof.adapters.process.worker.server import Server
from portproof.adapters.signals import unobstructed

PORT = """
    from portproof.adapters.helpers.stand_in import StandIn
    from portproof.reference.phi4_audio_tokens import phi4_audio_tokens as right

    config = StandIn(compression_rate=8)

    def read():
        return config.downsample_rate

    def read_or_default():
        return getattr(config, "downsample_rate", 2)

    def read_or_complain():
        try:
            return read()
        except Exception:
            raise ValueError("a bad config") from None

    def phi4_audio_tokens(num_samples):
        return right(num_samples) // HOW()
"""


@pytest.mark.parametrize("how", ["read", "read_or_default", "read_or_complain"])
def test_one_more_field_is_an_error_that_names_it(tmp_path, how):
    port = write_port(tmp_path, PORT.replace("HOW", how))
    clauses = ["--clause", "matches-reference", "--clause", "every-length"]
    ran = check(port, "--op", "phi4_audio_tokens", *clauses, cwd=tmp_path)
    assert ran.code == 3, ran.text
    assert [row["verdict"] for row in ran.rows] == ["error", "error"]
    assert all("'downsample_rate'" in row["message"] for row in ran.rows)


def test_a_field_that_the_real_object_lacks_too_may_be_looked_for():
    with unobstructed():
        config = StandIn(rate=8, scale=ABSENT)
        assert getattr(config, "scale", 1) == 1
        assert copy.deepcopy(config).rate == 8 and np.asarray(config).shape == ()


def test_part_of_a_real_object_has_its_methods_and_is_strict_about_its_fields():
    class Step:
        def __init__(self, engine):
            raise AssertionError

        def size(self):
            return self.blocks * getattr(self, "block_size", 1)

    assert partly(Step, blocks=2, block_size=3).size() == 6
    with pytest.raises(Lacking, match="block_size"), unobstructed():
        partly(Step, blocks=2).size()


@pytest.mark.parametrize(("package", "ended"), [("numpy", "cannot"), (None, "raised")])
def test_a_package_that_the_pins_lack_is_an_error_but_one_that_a_port_lacks_fails(package, ended):
    def frames(num_samples):
        import no_such_package

        return no_such_package.frames(num_samples)

    server, key = Server(memoryview(bytearray(2))), ("whisper_frames", "default", "")
    server.add(Entry(*key[:2], lambda found, device: frames, package=package), Hooks())
    (called,) = calls.call(server, key, [{"num_samples": 1}], "plain", watch=False)
    ((_, swept),) = calls.sweep(server, key, {}, {}, [{"num_samples": 1}])["others"]
    for outcome in (called, swept):
        assert outcome["ended"] == ended and "no_such_package" in outcome["message"]


def test_no_adapter_uses_a_bare_namespace():
    bare = re.compile(r"SimpleNamespace\(")
    files = (path for path in (ROOT / "adapters").rglob("*.py") if path.name != "stand_in.py")
    assert [str(path) for path in files if bare.search(path.read_text("utf-8"))] == []
