"""`--inputs`: a user's table or folder of media."""

import json

import numpy as np
import pytest
import soundfile
from helpers import check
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
    (tmp_path / "broken.jpg").write_text("not a picture")
    with pytest.raises(UsageError, match=r"broken\.jpg cannot be read"):
        read(tmp_path)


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
    assert (ran.code, "1 of the 2 inputs got no verdict from port.py: line 2" in ran.text) == (
        3,
        True,
    )
