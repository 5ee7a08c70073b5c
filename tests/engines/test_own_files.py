"""A user's own files through the ops of values."""

import av
import media_files
import numpy as np
import pytest
import toy_engine as toy
from PIL import Image, ImageOps
from toy_engine import Call, Toy

from portproof.adapters.process.protocol.messages import Capped
from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.discovery import registry
from portproof.conformance.files.inputs import Inputs
from portproof.conformance.ops._engine import own_files
from portproof.conformance.ops._engine.values import values_op
from portproof.fixtures.case import Case


def judge(tmp_path, kind, data, load):
    (tmp_path / "upload").write_bytes(data)
    op = values_op(Toy(), kind)
    port = {op.name: lambda path: toy.values({"type": kind, "data": load(path)})}
    op.inputs_clause.check(Call(port, op.name, read=op.read), Case(path=str(tmp_path / "upload")))


def upright(path):
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))


def frames(path):
    with av.open(path) as file:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])


def samples(path):
    with av.open(path) as file:
        return np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])


def test_a_misread_photo_fails_and_is_not_drawn(tmp_path):
    judge(tmp_path, "image", media_files.picture("HEIF", orientation=6), upright)
    with pytest.raises(Violation, match="grey levels") as caught:
        judge(tmp_path, "image", media_files.picture("JPEG"), lambda p: upright(p)[..., ::-1])
    assert caught.value.draw() == {}


def test_a_few_stray_values_pass_but_many_do_not(tmp_path):
    def with_white(count):
        def load(path):
            pixels = upright(path).copy()
            pixels.reshape(-1, 3)[:count] += 30
            return pixels

        return load

    judge(tmp_path, "image", media_files.picture("PNG"), with_white(20))
    with pytest.raises(Violation):
        judge(tmp_path, "image", media_files.picture("PNG"), with_white(60))


@pytest.mark.parametrize(("container", "codec"), [("mov", "libx264"), ("webm", "libvpx")])
def test_a_long_video_is_compared_by_its_first_frames(tmp_path, container, codec):
    lengths = []

    def load(path):
        lengths.append(len(frames(path)))
        return frames(path)

    judge(tmp_path, "video", media_files.video(container, codec, frames=50), load)
    assert lengths == [own_files.FRAMES]


def test_a_phones_video_must_be_turned(tmp_path):
    def turned(path):
        with av.open(path) as file:
            return np.rot90(frames(path), next(file.decode(video=0)).rotation // 90, (1, 2))

    data = media_files.video("mp4", "libx264", rotation=90)
    judge(tmp_path, "video", data, turned)
    with pytest.raises(Violation):
        judge(tmp_path, "video", data, frames)


def test_an_m4a_is_compared_unless_it_is_too_long(tmp_path, monkeypatch):
    data = media_files.clip("ipod", "aac", 32_000, 16_000)
    judge(tmp_path, "audio", data, samples)
    with pytest.raises(Violation):
        judge(tmp_path, "audio", data, lambda path: samples(path) * 32768)
    monkeypatch.setattr(own_files, "LONGEST_CLIP_SECONDS", 1)
    with pytest.raises(Capped):
        judge(tmp_path, "audio", data, samples)


def test_a_file_that_is_damaged_past_its_header_blames_no_backend(tmp_path):
    with pytest.raises(Skipped, match="cannot be decoded"):
        judge(tmp_path, "image", media_files.picture("JPEG")[:-20], upright)


def test_a_tables_column_of_paths_stays_a_label(tmp_path):
    (tmp_path / "sizes.csv").write_text("height,width,path\n10,20,a.png\n")
    ops = [registry.op("image_tokens"), registry.op("image_values")]
    assert Inputs(str(tmp_path / "sizes.csv"), ops).fitting(ops, []) == ops[:1]
