import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
from types import SimpleNamespace
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY
from vllm.multimodal.inputs import MultiModalFeatureSpec
from vllm.v1.core.encoder_cache_manager import EncoderCacheManager
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.request import Request

words = ["?", "\n", "\n\n", "\n\n\n", "\n\n\n\n"]  # Gemma has a token for each run of newlines.
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: id for id, w in enumerate(words)}, "?"))
toy.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex("\n+"), "isolated")
named = dict(boi_token="<start_of_image>", eoi_token="<end_of_image>", image_token="<image_soft_token>")
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, extra_special_tokens=named)
with tempfile.TemporaryDirectory() as model:  # Stands in for google/gemma-3-4b-it.
    hf.Gemma3Config(architectures=["Gemma3ForConditionalGeneration"]).save_pretrained(model)
    hf.Gemma3Processor(hf.Gemma3ImageProcessor(), tokenizer).save_pretrained(model)
    config = ModelConfig(model, dtype="float32")
    processor = MULTIMODAL_REGISTRY.create_processor(config)
    images = {"image": [Image.new("RGB", (9, 9), colour) for colour in ("red", "blue")]}
    prompt = processor("<start_of_image>" * 2, processor.info.parse_mm_data(images))


def bare(cls, **attributes):  # Only the scheduler's handling of images runs, so no GPU is needed.
    return type("Bare", (cls,), {"__init__": lambda _: None, "__getattr__": lambda *_: None, **attributes})()


STEP, cache, length = 400, EncoderCacheManager(400), len(prompt["prompt_token_ids"])
places = prompt["mm_placeholders"]["image"]
items = [MultiModalFeatureSpec(data=None, modality="image", identifier=str(p.offset), mm_position=p) for p in places]
request = bare(Request, request_id="0", mm_features=items, num_computed_tokens=0, num_output_placeholders=0)
scheduler = bare(
    Scheduler,
    scheduler_config=SimpleNamespace(disable_chunked_mm_input=True),  # As vLLM sets it for Gemma 3.
    vllm_config=SimpleNamespace(model_config=config),
    encoder_cache_manager=cache,
    num_prefill_lookahead=0,
)
for _ in range(100):
    done = request.num_computed_tokens
    new, tokens, *_ = scheduler._try_schedule_encoder_inputs(request, done, min(STEP, length - done), STEP)
    for item in new:
        cache.allocate(request, item)
    request.num_computed_tokens += tokens
    scheduler._free_encoder_inputs(request)
print("images at", [(p.offset, p.offset + p.length) for p in places], "computed", request.num_computed_tokens)
print("prefilled" if request.num_computed_tokens == length else "stuck")
