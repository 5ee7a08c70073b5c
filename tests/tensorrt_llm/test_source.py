"""The `tensorrt-llm` backend with no build, on a miniature tree in upstream's layout.

The tree's code is this file's own, so nothing here says anything about TensorRT-LLM itself.
"""

import subprocess
import textwrap

import pytest
from helpers import check

from portproof.adapters.signals import CannotCheck
from portproof.adapters.tensorrt_llm import _source

MASK = "_torch/models/modeling_gemma3.py"
FILES = {
    "__init__.py": "import tensorrt_llm.bindings",
    "version.py": '__version__ = "1.2.1"',
    "_torch/shapes.py": """
        import cuda_only
        from dataclasses import dataclass

        @dataclass
        class Grid:
            size: cuda_only.Size
            ONE = 1
        """,
    MASK: """
        import torch
        from tensorrt_llm.bindings import Model
        from ..shapes import Grid

        class Gemma3ForCausalLM(Model[int]):
            @Model.compiled
            def forward(self): ...

            @staticmethod
            def _images(is_image):
                return (~is_image).cumsum(0)

            def get_context_mask(self, is_image: Model.Mask, window):
                assert window != 0
                at, image = torch.arange(Grid(len(is_image)).size), self._images(is_image)
                back = at[:, None] - at
                own = (image[:, None] == image) & is_image & is_image[:, None]
                return own | (back >= 0) & (back < (window or len(at)) * Grid.ONE)
        """,
}


def tree(folder, **edits):
    """Write the tree, with each key of `edits` in it replaced by its value."""
    root = folder / "a checkout"
    for name, text in FILES.items():
        for old, new in edits.items():
            text = text.replace(old, new)
        (path := root / "tensorrt_llm" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
    return root


def check_tree(root, *more):
    more = more or ("--op", "image_attention_mask")
    return check("tensorrt-llm", "--source", root, *more, cwd=root.parent)


def test_without_a_build_or_a_tree_nothing_passes(tmp_path):
    ran = check("tensorrt-llm", cwd=tmp_path)
    assert (ran.code, ran.with_verdict("pass")) == (3, [])
    assert "--source" in ran.text and "--python" in ran.text


def test_a_folder_that_is_no_tree_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    ran = check_tree(tmp_path / "empty")
    assert ran.code == 3
    assert "has no tensorrt_llm/version.py" in ran.results["backends"][0]["error"]


def test_a_tree_is_checked_and_labelled(tmp_path):
    ran = check_tree(tree(tmp_path))
    assert ran.code == 0, ran.text
    row = ran.row("causal-but-for-images")
    assert (row["verdict"], row["ran_on"], row["package"]) == ("pass", "cpu", "tensorrt-llm")
    package = ran.results["backends"][0]["packages"]["tensorrt-llm"]
    assert (package["version"], package["label"]) == ("1.2.1", "source tree, not built")


def test_a_bug_in_the_tree_fails(tmp_path):
    ran = check_tree(tree(tmp_path, **{"back >= 0": "back > 0"}))
    assert (ran.code, ran.row("causal-but-for-images")["verdict"]) == (1, "fail")


def test_code_that_needs_the_build_is_an_error_not_a_failure(tmp_path):
    ran = check_tree(tree(tmp_path, **{"assert window != 0": "Model.check()"}))
    assert (ran.code, ran.with_verdict("fail"), ran.with_verdict("pass")) == (3, [], [])
    assert "uses tensorrt_llm.bindings.Model.check" in ran.row("causal-but-for-images")["message"]


def test_a_renamed_symbol_is_an_error_and_a_later_one_unsupported(tmp_path):
    root = tree(tmp_path, get_context_mask="build_mask", **{"1.2.1": "1.3.0rc9"})
    (root / "tensorrt_llm/_torch/models/modeling_parakeet.py").write_text("class Renamed: ...")
    ops = ("image_attention_mask", "chunk_spans", "gather_tree")
    ran = check_tree(root, *(word for op in ops for word in ("--op", op)))
    assert ran.code == 3
    assert "get_context_mask" in ran.row("causal-but-for-images")["message"]
    assert ran.row("tiles-the-clip")["verdict"] == "error"
    assert ran.row("nvidia-vectors")["verdict"] == "unsupported"


def test_the_commit_and_any_edits_are_recorded(tmp_path):
    root = tree(tmp_path)

    def git(*words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *identity, *words], cwd=root, text=True).strip()

    def described():
        found = _source.describe(root / "tensorrt_llm")
        return found.get("commit"), found["label"]

    assert described() == (None, "source tree, not built")
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")
    assert described() == (git("rev-parse", "HEAD"), "source tree, not built")
    (root / "tensorrt_llm" / MASK).write_text("")
    assert "with uncommitted changes" in described()[1]


def test_a_release_from_before_every_entry_has_no_error(tmp_path):
    root = tree(tmp_path, **{"1.2.1": "0.7.1"})
    (root / "tensorrt_llm" / MASK).unlink()
    older = "def fuse_input_embeds(embedding_layer, input_ids, mm_embeds): ..."
    (root / "tensorrt_llm/_torch/models/modeling_multimodal_utils.py").write_text(older)
    ran = check("tensorrt-llm", "--source", root, cwd=tmp_path)
    assert (ran.code, {row["verdict"] for row in ran.rows}) == (3, {"unsupported"}), ran.text


def test_release_1_0_need_not_have_the_rejection_sampler(tmp_path):
    ops = ("--op", "accept_draft_logits", "--op", "accept_draft_paths")
    ran = check_tree(tree(tmp_path, **{"1.2.1": "1.0.0"}), *ops)
    assert ran.row("lengths-follow-the-draws")["verdict"] == "unsupported"
    assert ran.row("stays-on-its-path")["verdict"] == "error"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_tree_runs_on_the_transformers_that_it_pins_and_on_nothing_else_of_its_list(
    tmp_path, encoding
):
    root = tree(tmp_path)
    assert _source.pins(root) is None
    listed = "transformers == 4.0.1  # why\r\n-c constraints.txt\r\ntensorrt\r\n"
    (root / "requirements.txt").write_text(listed, encoding)
    for folder in (root, root / "tensorrt_llm"):
        wanted = _source.pins(folder).requirements
        assert wanted[0] == "transformers==4.0.1" and "tensorrt" not in wanted


def test_an_installed_wheel_pins_it_in_its_metadata(tmp_path):
    (wheel := (root := tree(tmp_path)) / "tensorrt_llm-1.2.1.dist-info").mkdir()
    (wheel / "METADATA").write_text("Name: tensorrt_llm\nRequires-Dist: transformers==4.0.2\n")
    assert _source.pins(root).requirements[0] == "transformers==4.0.2"


def test_transformers_is_never_installed_from_an_address_in_the_tree(tmp_path):
    root = tree(tmp_path)
    (root / "requirements.txt").write_text("transformers @ file:///nowhere/transformers.whl")
    with pytest.raises(CannotCheck, match="--python"):
        _source.pins(root)
