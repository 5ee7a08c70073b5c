import inspect, os
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import torch, transformers as hf
from vllm.model_executor.models import glmasr

glmasr.async_tensor_h2d = lambda data, device: data  # Pinned memory would need a GPU.
encoder = glmasr.GlmAsrEncoder(hf.GlmAsrEncoderConfig(num_hidden_layers=0))
seen = []
encoder.norm.register_forward_pre_hook(lambda _, given: seen.append(given[0].shape[-2]))
features, frames = torch.zeros(1, 128, 3000), torch.tensor([100])  # 1 s, padded to 30.
takes_lengths = "input_lengths" in inspect.signature(encoder.forward).parameters
encoder(features, frames) if takes_lengths else encoder(features)
print(seen[0])
