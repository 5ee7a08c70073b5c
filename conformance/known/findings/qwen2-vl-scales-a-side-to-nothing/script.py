from PIL import Image
from transformers import Qwen2VLImageProcessor

processor = Qwen2VLImageProcessor(max_pixels=64 * 28 * 28)
try:
    print(processor([Image.new("RGB", (30, 3000))])["image_grid_thw"][0].tolist())
except ValueError as error:
    print(error)
