"""The clauses of `--model`, with a formula in the place of a publisher's processor."""

import pytest

from portproof.conformance.authoring.clause import Refused, Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.discovery import registry
from portproof.conformance.ops._model_tokens import Outcome, Standard, token_op
from portproof.fixtures.model_inputs import inputs

QWEN = {"patch_size": 14, "merge_size": 2, "size": {"shortest_edge": 3136, "longest_edge": 200_704}}


def patches(height, width):
    return -(-height // 28) * -(-width // 28)


class Formula(Standard):
    settings = QWEN

    def outcome(self, size, options, *, real=False):
        return (
            Outcome(refused=True) if min(size) == 1 else Outcome(patches(*size), patches(*size) + 2)
        )

    def together(self, sizes):
        return [patches(*size) for size in sizes]


class Call:
    def __init__(self, function, read, facets):
        self.function, self.read, self.facets, self.memo = function, read, facets, {}

    def __call__(self, **arguments):
        return self.read(self.function(**arguments))

    def facet(self, name):
        return Call(self.facets[name], lambda x: x, {}) if name in self.facets else None


def breaches(name, function, standard=None, **facets):
    op = token_op(registry.op("image_tokens").reference, standard or Formula("image"))
    (clause,) = (clause for clause in op.clauses if clause.name == name)
    facets[""] = facets.get("main", function)
    call, found, judged = Call(function, clause.read, facets), [], 0
    for case in clause.cases.fixed("quick"):
        try:
            clause.check(call, case)
        except Skipped:
            continue
        except Violation as violation:
            found.append(violation.message)
        judged += 1
    assert judged
    return found


def raising(message):
    def function(height, width):
        raise Refused(message, kind="raised")

    return function


def test_an_input_that_the_publisher_refuses_is_not_judged():
    def counter(height, width):
        return -1 if 1 in (height, width) else patches(height, width)

    assert not breaches("matches-processor", counter)
    assert breaches("matches-processor", lambda height, width: patches(height, width + 1))


def test_a_count_of_the_whole_span_must_say_so():
    assert breaches("matches-processor", lambda **size: patches(**size) + 2)
    assert not breaches("matches-processor", lambda **size: {"span": patches(**size) + 2})
    assert breaches("matches-processor", lambda **size: {"span": patches(**size)})


def test_real_pixels_have_the_last_word():
    class Misled(Formula):
        def outcome(self, size, options, *, real=False):
            return Outcome(patches(*size) + (not real))

    assert not breaches("matches-processor", patches, Misled("image"))
    assert not breaches("matches-processor", lambda **size: 0, real=patches)


def test_an_accident_is_no_refusal():
    assert breaches("answers-or-refuses", raising("IndexError: list index out of range"))
    assert not breaches("answers-or-refuses", raising("ValueError: too thin"))
    assert breaches("matches-processor", raising("ValueError: too thin"))


def test_a_maximum_must_hold_the_largest_input_that_the_backend_takes():
    most = patches(3024, 4032)
    assert not breaches("within-maximum", lambda: most, main=patches)
    (message,) = breaches("within-maximum", lambda: most - 1, main=patches)
    assert message == "the input takes 15,552 tokens, and the declared maximum is 15,551"
    assert not breaches("within-maximum", lambda: 99, main=lambda **s: min(99, patches(**s)))


def test_an_item_may_not_be_padded_to_its_neighbour():
    def padded(sizes):
        return [max(patches(*size) for size in sizes)] * len(sizes)

    def each(sizes):
        return [patches(*size) for size in sizes]

    assert breaches("ignores-batch-neighbours", padded, main=patches)
    assert not breaches("ignores-batch-neighbours", each, main=patches)
    assert not breaches("ignores-batch-neighbours", lambda sizes: sum(each(sizes)))
    assert breaches("ignores-batch-neighbours", lambda sizes: sum(padded(sizes)))


@pytest.mark.parametrize("most", [50_176, 200_704, 12_845_056])
def test_images_have_both_kinds_of_tie_between_the_limits_and_a_size_past_each(most):
    settings = {**QWEN, "size": {"shortest_edge": 3136, "longest_edge": most}}
    sizes = inputs("image", settings, "quick").fixed
    ties = {h // 28 % 2 for h, w in sizes if h % 28 == 14 and h > 28 and 3136 < h * w < most}
    assert ties == {0, 1}
    assert any(0.9 * most < h * w * 4 / 3 and h * w < most for h, w in sizes)
    assert any(most < h * w < 1.3 * most for h, w in sizes)
    assert (3024, 4032) in sizes


def test_clips_follow_the_models_own_rate_and_window():
    made = inputs(
        "audio", {"sampling_rate": 24_000, "hop_length": 300, "n_samples": 240_000}, "quick"
    )
    assert {(239_999,), (240_000,), (240_001,), (150 * 24_000,)} <= set(made.fixed)
    assert {(299,), (300,), (301,)} <= {*made.edges, *made.dense}


def test_videos_have_odd_and_even_numbers_of_frames():
    made = inputs("video", QWEN, "quick")
    assert {1, 2, 3, 31, 32} <= {frames for frames, _, _ in made.fixed}
    assert not set(made.edges) & set(made.dense)
