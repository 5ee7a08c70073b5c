"""A folder of media, as people have them."""

import os

import pytest
from media_files import clip, picture, video

from portproof.adapters.signals import CannotCheck
from portproof.conformance.discovery import registry
from portproof.conformance.files.inputs import Inputs
from portproof.conformance.files.media import read_folder


def one(tmp_path, data, name="upload"):
    (tmp_path / name).write_bytes(data)
    (record,), others = read_folder(tmp_path)
    assert not others
    return record


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize(("orientation", "size"), [(None, (48, 64)), (6, (64, 48))])
def test_a_picture_is_upright_whatever_its_name(tmp_path, kind, orientation, size):
    for name in ("upload", "a.jfif", "a.txt", "a.mp3"):
        (tmp_path / name).write_bytes(picture(kind, orientation=orientation))
    records, _ = read_folder(tmp_path)
    assert [(r.kind, *r.values.values()) for r in records] == [("image", *size)] * 4


@pytest.mark.parametrize(
    ("container", "codec", "streamed", "padding"),
    [
        ("ipod", "aac", False, 48),
        ("ogg", "libopus", False, 0),
        ("webm", "libopus", False, 0),
        ("mp3", "libmp3lame", False, 0),
        ("flac", "flac", True, 0),
        ("wav", "pcm_s16le", True, 0),
        ("adts", "aac", True, 2048),  # Nothing in it says which samples are the encoder's padding.
    ],
)
def test_a_clip_has_its_length(tmp_path, container, codec, streamed, padding):
    record = one(tmp_path, clip(container, codec, 50_001, streamed=streamed))
    assert (record.kind, record.values["sample_rate"]) == ("audio", 48_000)
    assert 0 <= record.values["num_samples"] - 50_001 <= padding


@pytest.mark.parametrize(
    ("container", "codec", "rotation", "size"),
    [
        ("mp4", "libx264", 0, (48, 64)),
        ("mov", "libx264", 90, (64, 48)),
        ("webm", "libvpx", 0, (48, 64)),
    ],
)
def test_a_video_has_its_upright_size_and_its_frames(tmp_path, container, codec, rotation, size):
    record = one(tmp_path, video(container, codec, rotation=rotation), "a.jpg")
    assert (record.kind, *record.values.values()) == ("video", 6, *size, 30, 10.0)


def test_a_video_is_not_taken_for_an_image(tmp_path):
    (tmp_path / "a").write_bytes(video("mp4", "libx264"))
    (tmp_path / "b").write_bytes(picture("PNG", 20, 30))
    ops = [registry.op("image_tokens"), registry.op("video_tokens")]
    inputs = Inputs(str(tmp_path), ops)
    assert [inputs.of(op).records for op in inputs.fitting(ops, [])] == [[[1]], [[0]]]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.png", b"", "it is empty"),
        ("a.jpg", b"version https://git-lfs.example/spec/v1\n", "Git LFS pointer"),
        ("a.wav", b"<html>403</html>", "damaged"),
        ("upload", picture("JPEG")[:30], ""),
        ("upload", picture("HEIF")[:60], ""),
        ("upload", video("mp4", "libx264")[:500], "damaged"),
    ],
    ids=range(6),
)
def test_damaged_media_has_a_cause_and_no_size(tmp_path, name, data, cause):
    record = one(tmp_path, data, name)
    assert record.unreadable and cause in record.unreadable and not record.values
    with pytest.raises(CannotCheck, match=f"can be read: {name}"):
        Inputs(str(tmp_path), [registry.op("whisper_frames")])


def test_a_pipe_and_a_dead_link_are_reported_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    (tmp_path / "b.png").symlink_to("gone")
    assert [bool(record.unreadable) for record in read_folder(tmp_path)[0]] == [True, True]


def test_other_files_are_not_media_and_a_playlist_is_not_followed(tmp_path):
    files = {
        "notes.txt": b"BMW and ID3 are words.\n" * 300,
        "labels.json": b'{"a": 1}',
        "empty": b"",
        "weights.bin": bytes(range(256)) * 40,
        "list.m3u8": b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n.a.wav\n",
        "script": b"ffconcat version 1.0\nfile .a.wav\n",
    }
    for name, data in {**files, ".a.wav": clip("wav", "pcm_s16le")}.items():
        (tmp_path / name).write_bytes(data)
    assert read_folder(tmp_path) == ([], sorted(files))
