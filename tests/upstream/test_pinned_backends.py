"""`portproof check` of every upstream backend that has wheels, on the released ones."""

from dataclasses import replace

import pytest
from helpers import check

from portproof.adapters.backend import bundled
from portproof.conformance.discovery.registry import MODEL_OPS
from portproof.conformance.known import catalogue
from portproof.reports.scores import outcome
from portproof.reports.store import read_run
from portproof.versions import in_range

pytestmark = pytest.mark.upstream

#: Written out, so that a binding that vanishes is missed.
OPS = {
    "vllm": """
        accept_draft_ids accept_draft_logits beam_score gemma3_image_tokens image_attention_mask
        llava_next_image_tokens llava_onevision_image_tokens merge_multimodal phi4_audio_tokens
        quiet_spans qwen2_audio_tokens qwen3_audio_tokens whisper_frames beam_step clip_times
        expand_placeholders mrope_positions qwen_image_grid qwen_video_frames qwen_video_grid
        qwen_video_times prefill_slices unsplit_chunk
    """,
    "vllm-omni": "delay_codes embed_codes load_code_tables undelay_codes",
    "nemo": "chunk_spans conformer_tokens salm_samples_for_tokens salm_tokens",
    "sglang": """
        accept_draft_ids accept_draft_logits beam_score expand_placeholders llava_next_image_tokens
        llava_onevision_image_tokens merge_multimodal mrope_positions prefill_slices quiet_spans
        qwen3_audio_tokens qwen_image_grid qwen_video_frames beam_step
    """,
    "transformers": """
        beam_score gemma3_image_tokens image_attention_mask llava_next_image_tokens
        llava_onevision_image_tokens merge_multimodal merge_overlap overlap_spans phi4_audio_tokens
        qwen2_audio_tokens qwen3_audio_tokens whisper_frames
        beam_step clip_times conformer_tokens delay_codes merge_by_time undelay_codes
        expand_placeholders mrope_positions qwen_image_grid qwen_video_frames qwen_video_grid
        qwen_video_times
    """,
    "faster-whisper": "clip_times whisper_frames",
    "moshi": "delay_codes embed_codes load_code_tables undelay_codes",
    "openvino": "backtrack_beams",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return check(*OPS, "--device", "cpu", cwd=tmp_path_factory.mktemp("pinned"), timeout=3600)


@pytest.fixture(scope="module")
def run(ran):
    return read_run(ran.out)


def checked(run, backend):
    return [r for r in run.results if r.backend == backend and r.verdict in outcome.CHECKED]


def test_it_exits_0_in_environments_that_it_built(ran, run):
    assert ran.code == 0, ran.text
    assert {backend.name: backend.environment for backend in run.backends} == dict.fromkeys(
        OPS, "pinned"
    )
    assert not [row for row in run.results if row.verdict == "warn"], ran.text


@pytest.mark.parametrize("backend", OPS)
def test_every_entry_really_ran(run, backend):
    rows = checked(run, backend)
    assert {row.op for row in rows} == set(OPS[backend].split())
    assert all(row.cases and row.symbol and row.ran_on in ("cpu", "emulated") for row in rows)
    (packages,) = (record.packages for record in run.backends if record.name == backend)
    entries = {
        (entry.op, entry.name, entry.package)
        for entry in bundled(backend).entries
        if entry.op not in MODEL_OPS
        and not (entry.absent and in_range(packages[entry.package].version, entry.absent))
    }
    assert {(row.op, row.entry, row.package) for row in rows} == entries


def test_triton_kernels_are_labelled_emulated(run):
    kernels = [r for r in checked(run, "vllm") if r.entry in ("triton", "runner-v1", "runner-v2")]
    assert {row.ran_on for row in kernels} == {"emulated"}


def test_every_finding_in_these_releases_is_shown(ran, run):
    findings, known = catalogue.bundled()
    versions = {b.name: {n: p.version for n, p in b.packages.items()} for b in run.backends}
    for finding in findings:
        for entry in (k for k in known if k.finding == finding.id and k.backend in OPS):
            version = versions[entry.backend][entry.package or finding.package]
            if in_range(version, entry.versions or "") and not (entry.models or entry.sometimes):
                rows = [r for r in checked(run, entry.backend) if r.clause == entry.clause]
                assert any(finding.id in row.findings for row in rows), finding.id
    assert [notice for backend in run.backends for notice in backend.notices] == []
    assert "known" in ran.text


def test_known_failures_fail_a_strict_run(run, tmp_path):
    assert outcome.exit_code(replace(run, strict=True)) == 1
    strict = check("moshi", "--op", "embed_codes", "--device", "cpu", "--strict", cwd=tmp_path)
    assert strict.code == 1, strict.text
    assert strict.with_verdict("known") == ["embed_codes.refuses-bad-ids"]
