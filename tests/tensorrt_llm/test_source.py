"""The `tensorrt-llm` backend with no build, on a miniature tree in upstream's layout.

The tree's code is this file's own, so nothing here says anything about TensorRT-LLM itself.
"""

import subprocess
import sys
import textwrap

import pytest
from helpers import check, run

from portproof.adapters.backend import bundled

MASK = "_torch/models/modeling_gemma3.py"
FILES = {
    "__init__.py": "import tensorrt_llm.bindings",
    "version.py": '__version__ = "1.2.1"',
    "_torch/__init__.py": "raise SystemExit('a package ran')",
    "_torch/shapes.py": """
        import cuda_only
        from dataclasses import dataclass
        try:
            import flashinfer_that_is_missing
            FAST = True
        except ImportError:
            FAST = False

        @dataclass
        class Grid:
            size: cuda_only.Size
            ONE = 1
        """,
    MASK: """
        import torch
        from tensorrt_llm.bindings import Model, register
        from ..shapes import FAST, Grid

        @register("Gemma3")
        class Gemma3ForCausalLM(Model[int]):
            @Model.compiled
            def forward(self): ...

            @staticmethod
            def _images(is_image):
                return (~is_image).cumsum(0)

            def get_context_mask(self, is_image: Model.Mask, window):
                assert not FAST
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


def in_tree(root, code):
    """Run code, without torch, in a process that imports from the tree."""
    start = (
        "import sys, pathlib; from portproof.adapters.tensorrt_llm import _source as s;"
        "package = s.find_package(pathlib.Path(sys.argv[1])); s.install(package)\n"
    )
    return run([sys.executable, "-c", start + code, root], root.parent).text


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
    ran = check_tree(tree(tmp_path, **{"assert not FAST": "Model.check()"}))
    assert (ran.code, ran.with_verdict("fail"), ran.with_verdict("pass")) == (3, [], [])
    assert "does not load from source" in ran.row("causal-but-for-images")["message"]


def test_a_renamed_symbol_is_an_error_and_a_later_one_unsupported(tmp_path):
    root = tree(tmp_path, get_context_mask="build_mask", **{"1.2.1": "1.3.0rc9"})
    (root / "tensorrt_llm/_torch/models/modeling_parakeet.py").write_text("class Renamed: ...")
    ops = ("image_attention_mask", "chunk_spans", "gather_tree")
    ran = check_tree(
        root, "--python", sys.executable, *(word for op in ops for word in ("--op", op))
    )
    assert ran.code == 3
    assert "get_context_mask" in ran.row("causal-but-for-images")["message"]
    assert ran.row("tiles-the-clip")["verdict"] == "error"
    assert ran.row("nvidia-vectors")["verdict"] == "unsupported"


def test_the_commit_and_any_edits_are_recorded(tmp_path):
    root = tree(tmp_path)

    def git(*words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *identity, *words], cwd=root, text=True).strip()

    show = "found = s.describe(package); print(found.get('commit'), found['label'])"
    assert in_tree(root, show) == "None source tree, not built\n"
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")
    assert in_tree(root, show) == f"{git('rev-parse', 'HEAD')} source tree, not built\n"
    (root / "tensorrt_llm" / MASK).write_text("")
    assert "with uncommitted changes" in in_tree(root, show)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def f(:", "cannot be read"),
        ("def f(): return missing", "NameError"),
        ("def f(): return 1 / 0", 'extra.py", line 1, in f'),
        ("def max(): return 'own'\ndef f(): return max(), min(1, 2)", "('own', 1)"),
        ("A = 1\nA += 1\nB = [len for len in range(A)]\ndef f(): return B, len(B)", "([0, 1], 2)"),
    ],
)
def test_names_mean_what_they_would_in_the_whole_file(tmp_path, source, said):
    root = tree(tmp_path)
    (root / "tensorrt_llm/extra.py").write_text(source)
    assert said in in_tree(root, "from tensorrt_llm.extra import f; print(f())")


CLASSES = """
from collections import Counter
from typing import Generic, TypeVar
from tensorrt_llm.bindings import Built, Meta

T = TypeVar("T")

class Tally(Counter):
    def __init__(self, text):
        super().__init__(text.lower())

    def total(self):
        return -super().total()

class Base(Generic[T], metaclass=Meta):
    fast = Built.kernel

    @property
    def size(self): return self._size

    @size.setter
    def size(self, value): self._size = 2 * value

class Child(Base[Built]):
    def __init__(self):
        self.size = 3

class Orphan(Built, Base):
    def forward(self): return super().forward()

orphan = object.__new__(Orphan)
"""


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("Tally('aA')['a'], Tally('aA').total()", "2 -2\n"),
        ("Child().size, isinstance(Child(), Base)", "6 True\n"),
        ("Child.fast", "CannotCheck: Base.fast does not load"),
        ("Orphan()", "CannotCheck: the base class Built does not load"),
        ("orphan.forward()", "CannotCheck: the base class Built does not load"),
        ("orphan.weights", "Lacking: weights may be in the base class Built"),
    ],
)
def test_a_class_keeps_the_bases_that_load(tmp_path, expression, said):
    root = tree(tmp_path)
    (root / "tensorrt_llm/extra.py").write_text(CLASSES)
    names = "Base, Child, Orphan, Tally, orphan"
    assert said in in_tree(root, f"from tensorrt_llm.extra import {names}; print({expression})")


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


def test_a_tree_with_parakeet_runs_where_transformers_is(tmp_path):
    root, runs_in = tree(tmp_path), bundled("tensorrt-llm").source_runs_in
    assert runs_in(root) == "torch"
    (root / "tensorrt_llm/_torch/models/modeling_parakeet.py").touch()
    assert runs_in(root) == runs_in(root / "tensorrt_llm") == "transformers"
