"""`--inputs`: a user's table or folder of media."""

import json
import textwrap

import numpy as np
import pytest
import soundfile
from helpers import check, portproof
from PIL import Image
from verdicts.miniatures import port

from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError
from portproof.conformance.files import tables
from portproof.conformance.files.inputs import Inputs

OP = "llava_next_image_tokens"
CLEAN = "height,width,name\n176,198,a\n480,640,b\n"
WRONG_ON_176 = f"""
from portproof.reference.{OP} import {OP} as _right
def {OP}(height, width): return _right(height, width) + (height == 176) + 2 * (height == 99)
"""


def read(path, op=OP):
    inputs = Inputs(str(path), [registry.op(op)])
    (fit,) = inputs.fitting([registry.op(op)], [op])
    inputs.require_valid(fit)
    return inputs.of(fit).arguments


def table(folder, content, name="sizes.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").upper(),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("Photos, by height\n\n" + CLEAN.replace("a\n", "a\n,,\n\n")).encode("utf-8-sig"),
        'sep=;\n"Name";"Width (px)";"Height (px)";\n"a;\nb"; 198 ;176,0;\nb;640.00;4,8E+02;\n',
        '{"Height": 176, "width": 198.0}\n\n{"width": "640", "Height": 480, "id": [1]}\n',
    ],
    ids=range(6),
)
def test_a_table_is_read_however_it_was_saved(tmp_path, content):
    sizes = [{"height": 176, "width": 198}, {"height": 480, "width": 640}]
    assert read(table(tmp_path, content)) == sizes


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "has no rows"),
        ("height,width\n,\n", "has no rows"),
        ("height,wide\n1,2\n", "has no column width"),
        ("176,198\n480,640\n", "has no column height and width"),
        ("height,width,Height\n1,2,3\n", "line 1: there are two columns for height"),
        ("Title\n\nheight,width\n1,2\n\n3,\n", "line 6: width is empty"),
        ("height;width\n1.000;2\n", "line 2: height is '1.000'"),
        ("height,width\n1,024,768\n", "line 2: it has 3 cells"),
        ('height,width,n\n1,2,"a\n3,4,b\n', "line 2: "),
        ("height,width\n1,2\n0,2\n", f"line 3: {OP} refuses it"),
        ('{"height": 1, "width": 2}\n{"height": 1', "line 2: JSON Lines"),
        ("height,width,n\n1,2,é\n".encode("cp1252"), "save it as UTF-8"),
    ],
    ids=range(12),
)
def test_a_bad_table_is_named_with_its_line(tmp_path, content, words):
    with pytest.raises(UsageError, match=r"sizes\.csv") as caught:
        read(table(tmp_path, content))
    assert words in str(caught.value)


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 1)
    with pytest.raises(UsageError, match="more than the limit of 1 rows"):
        read(table(tmp_path, CLEAN))


def test_a_folder_gives_upright_sizes_and_lengths_at_16_khz(tmp_path):
    (tmp_path / "deep").mkdir()
    Image.new("RGB", (198, 176)).save(tmp_path / "a.PNG")
    sideways = Image.Exif()
    sideways[0x0112] = 6
    Image.new("RGB", (40, 30)).save(tmp_path / "deep" / "b.jpg", exif=sideways)
    soundfile.write(tmp_path / "c.flac", np.zeros((44_101, 2)), 44_100)
    (tmp_path / "notes.txt").touch()
    assert read(tmp_path) == [{"height": 176, "width": 198}, {"height": 40, "width": 30}]
    assert read(tmp_path, "whisper_frames") == [{"num_samples": 16_001}]


def test_the_affected_inputs_are_counted_listed_and_explained(tmp_path):
    rows = "".join(f"{200 + n % 700},{200 + n // 700},\n" for n in range(3000))
    table(tmp_path, CLEAN + rows + "176,198,[b]again\n")
    (tmp_path / "known.toml").write_text(
        f'[[known]]\nclause = "{OP}.matches-reference"\nreason = "one too many"\nkind = "wrong"\n'
        'region = "height == 176"\nsymptom = "actual == expected + 1"\n'
    )
    port(tmp_path, WRONG_ON_176 + "SWEEP_LIMIT = 5")
    ran = check("port.py", "--inputs", "sizes.csv", "--known", "known.toml", cwd=tmp_path)
    assert (ran.code, ran.row(f"{OP}.matches-reference")["verdict"]) == (1, "known"), ran.text
    assert "2 of 3,003 inputs are affected" in ran.text
    assert "line 3004: 176 × 198, name=[b]again" in ran.text
    listed = [json.loads(line) for line in (ran.out / "affected.jsonl").read_text().splitlines()]
    assert [(one["where"], one["explanation"]) for one in listed] == [
        ("line 2", "one too many"),
        ("line 3004", "one too many"),
    ]
    table(tmp_path, "height,width\n480,640\n")
    assert (
        check("port.py", "--inputs", "sizes.csv", "--known", "known.toml", cwd=tmp_path).code == 0
    )


def test_a_crash_affects_its_own_input_alone(tmp_path):
    port(tmp_path, WRONG_ON_176.replace("return", "height == 7 and os.abort(); return"))
    table(tmp_path, "height,width\n99,1\n5,5\n7,1\n6,6\n176,1\n")
    ran = check("port.py", "--inputs", "sizes.csv", cwd=tmp_path)
    found = ran.results["inputs"]
    assert [one["where"] for one in found["listed"]] == ["line 2", "line 4", "line 6"], ran.text
    assert (ran.code, found["unjudged"]) == (1, 0)


def test_an_input_that_was_declined_is_not_called_safe(tmp_path):
    port(
        tmp_path, WRONG_ON_176 + "def unsupported(op, arguments): return arguments['height'] == 176"
    )
    table(tmp_path, CLEAN)
    ran = check("port.py", "--inputs", "sizes.csv", cwd=tmp_path)
    assert ran.code == 3
    assert "1 of the 2 inputs got no verdict from port.py: line 2" in ran.text


def test_one_entrys_answer_does_not_vouch_for_another(tmp_path):
    declines = f"""
        def unsupported(op, arguments): return op == "{OP}" and arguments["height"] == 176
        def llava_onevision_image_tokens(height, width):
            from portproof.reference import llava_onevision_image_tokens as module
            return module.llava_onevision_image_tokens(height, width)
    """
    port(tmp_path, WRONG_ON_176 + textwrap.dedent(declines))
    table(tmp_path, CLEAN)
    ran = check("port.py", "--inputs", "sizes.csv", cwd=tmp_path)
    assert (ran.code, ran.results["inputs"]["unjudged"]) == (3, 1), ran.text


def test_a_costly_entry_gets_every_row_though_a_cheap_one_is_right(tmp_path):
    costly = WRONG_ON_176.replace(f"def {OP}(", f"def {OP}__costly(")
    port(tmp_path, f'{costly}SWEEP_LIMIT = 3\nEXTENDS = "numpy"')
    table(tmp_path, CLEAN + "".join(f"{200 + n},300,\n" for n in range(1998)))
    ran = check("port.py", "--inputs", "sizes.csv", "--op", OP, cwd=tmp_path)
    assert (ran.code, ran.results["inputs"]["affected"]) == (1, 1), ran.text
    assert ran.row("matches-reference", entry="costly")["cases"] == 2000


def test_a_clip_that_the_reference_refuses_does_not_stop_the_others(tmp_path):
    for samples in (100, 16_000):
        soundfile.write(tmp_path / f"{samples}.wav", np.zeros(samples), 16_000)
    op = registry.op("phi4_audio_tokens")
    found = Inputs(str(tmp_path), [op]).of(op)
    assert found.arguments == [{"num_samples": 16_000}]
    assert found.refused == {"100 samples do not fill one window of 400": [0]}


def test_a_tables_samples_are_counted_at_the_ops_own_rate(tmp_path):
    clips = table(tmp_path, "num_samples,Sample rate (Hz)\n600000,24000\n16000,\n")
    assert read(clips, "whisper_frames") == [{"num_samples": 400_000}, {"num_samples": 16_000}]
    with pytest.raises(UsageError, match="line 2: sample_rate is 48; give it in hertz"):
        read(table(tmp_path, "num_samples,sample_rate\n600000,48\n"), "whisper_frames")


def test_labels_reach_the_terminal_and_their_own_file_alone(tmp_path):
    port(tmp_path, WRONG_ON_176)
    table(tmp_path, "height,width,url\n176,198,https://files.example/a?sig=SIGNED\n")
    ran = check("port.py", "--inputs", "sizes.csv", cwd=tmp_path)
    assert "SIGNED" in ran.text
    assert [p.name for p in holding(ran.out, b"SIGNED")] == ["affected.jsonl"]
    # A run that the first release stored has them in its results.
    stored = ran.results
    stored["inputs"]["listed"][0]["labels"] = {"url": "SIGNED"}
    (ran.out / "results.json").write_text(json.dumps(stored))
    assert portproof("report", ran.out, "--out", "site", cwd=tmp_path).code == 0
    assert holding(tmp_path / "site", b"line 2") and not holding(tmp_path / "site", b"SIGNED")


def holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text in path.read_bytes()]


def test_a_file_without_a_verdict_is_named_and_does_not_stop_the_others(tmp_path):
    (media := tmp_path / "media").mkdir()
    Image.new("RGB", (64, 48)).save(media / "fine", "JPEG")
    (media / "broken.jpg").write_text("not a picture")
    soundfile.write(media / "clip.wav", np.zeros(100), 16_000)
    port(tmp_path, WRONG_ON_176)
    ran = check("port.py", "--inputs", "media", cwd=tmp_path)
    assert ran.code == 3
    assert "cannot be read: broken.jpg (it is damaged" in ran.text
    assert "no verdict from port.py: clip.wav (no op that it offers takes" in ran.text
    lines = map(json.loads, (ran.out / "inputs.jsonl").read_text().splitlines())
    assert [line["verdict"] for line in lines] == ["unjudged", "unjudged", "right"]
