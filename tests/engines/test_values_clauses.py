"""The clauses of `image_values` and `audio_values`, their files, and the pictures of a failure."""

import base64
import io

import numpy as np
import pytest
import soundfile
import toy_engine as toy
from PIL import Image
from toy_engine import Toy, decoded, tried

from portproof.conformance.errors import UsageError
from portproof.conformance.ops._engine import decoding
from portproof.conformance.ops._engine.values import values_op
from portproof.fixtures import media
from portproof.reports.format.model import Failure, Row
from portproof.reports.views.site.counterexamples import figures

IMAGE, AUDIO = values_op(Toy(), "image"), values_op(Toy(), "audio")


def image(change=lambda values: values, reading=""):
    return lambda path: change(toy.values(decoded({"type": "image", "path": path}, reading)))


def audio(change=lambda values: values, reading=""):
    return lambda path: change(toy.values(decoded({"type": "audio", "path": path}, reading)))


def test_a_third_of_a_grey_level_passes_but_for_a_flat_picture():
    port = image(lambda values: values + 0.33 / 128)
    assert not tried(IMAGE, "matches-reference", image_values=port)[0]
    assert tried(IMAGE, "normalises-exactly", image_values=port)[0]
    assert tried(IMAGE, "matches-reference", image_values=image(lambda v: v + 1 / 128))[0]


@pytest.mark.parametrize(
    "change", [lambda v: v[::-1], lambda v: v[:, :-1], lambda v: v * np.nan, lambda v: v.T]
)
def test_other_colours_sizes_or_layouts_fail(change):
    assert "tall" in tried(IMAGE, "matches-reference", image_values=image(change))[0]


@pytest.mark.parametrize("reading", [decoding.DROPPED, decoding.ON_WHITE])
def test_either_way_with_transparency_passes_and_is_named(reading):
    port = image(lambda values: values.reshape(1, 3, -1), reading)
    assert tried(IMAGE, "reads-any-picture", image_values=port) == ({}, [reading])


def test_a_picture_that_is_not_turned_fails():
    def unturned(path):
        return toy.values({"type": "image", "data": np.asarray(Image.open(path).convert("RGB"))})

    assert list(tried(IMAGE, "reads-any-picture", image_values=unturned)[0]) == ["a JPEG: turned"]


def test_the_report_draws_the_picture_and_where_it_is_wrong():
    def spoilt(values):
        values[:, : values.shape[1] // 2] = 1
        return values

    drawn = tried(IMAGE, "matches-reference", image_values=image(spoilt))[0]["tall"].draw()
    expected, actual, difference = (
        np.asarray(Image.open(io.BytesIO(base64.b64decode(data)))) for data in drawn.values()
    )
    source = Image.open(decoding.located(media.picture(90, 200))).resize(expected.shape[1::-1])
    assert np.abs(expected - np.asarray(source, float)).mean() < 8
    assert actual[:40].min() == 255
    assert difference[:40].min() > 50
    assert difference[56:].max() == 0
    failure = Failure("wrong", "", images={**drawn, "forged": '"><script>'})
    (figure,) = figures(Row("port", "image_values", "default", "c", "fail", failure=failure))
    assert figure.by_caption == drawn


def test_padding_may_be_cut_and_the_clip_may_not():
    def unpadded(values):
        return values[:, : np.flatnonzero(values.max(0) > -1.5)[-1] + 1]

    assert not tried(AUDIO, "matches-reference", audio_values=audio(unpadded))[0]
    found, _ = tried(AUDIO, "matches-reference", audio_values=audio(lambda v: unpadded(v)[:, :-1]))
    assert len(found) == 5


@pytest.mark.parametrize("reading", [decoding.AVERAGED, decoding.SUMMED])
def test_either_mix_of_channels_passes_and_is_named(reading):
    assert tried(AUDIO, "mixes-channels", audio_values=audio(reading=reading)) == ({}, [reading])


def test_a_resampler_must_not_alias():
    def resampling(how):
        def port(path):
            channels, _ = soundfile.read(path, always_2d=True)
            return toy.values({"type": "audio", "data": how(channels.mean(1))})

        return tried(AUDIO, "resamples", audio_values=port)[0]

    assert not resampling(lambda x: np.fft.irfft(np.fft.rfft(x)[:8001]) * 16_000 / len(x))
    found = resampling(lambda x: np.interp(np.arange(16_000) * len(x) / 16_000, range(len(x)), x))
    assert len(found) == 2
    assert len(found["44.1 kHz"].draw()) == 3


def test_a_name_makes_the_same_file_in_any_cache(tmp_path, monkeypatch):
    name = media.video(64, 48, 5, 8)
    first = decoded({"type": "video", "path": name})
    monkeypatch.setenv("PORTPROOF_CACHE", str(tmp_path))
    again = decoded({"type": "video", "path": name})
    assert decoding.located(name).startswith(str(tmp_path))
    assert (again["data"].shape, again["fps"]) == ((5, 48, 64, 3), 8)
    assert np.array_equal(first["data"], again["data"])
    with pytest.raises(UsageError, match="neither a file nor"):
        decoding.located("media/missing.png")
