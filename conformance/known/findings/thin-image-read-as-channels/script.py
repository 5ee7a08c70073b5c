from PIL import Image
from transformers import LlavaNextImageProcessor

processor = LlavaNextImageProcessor(size={"shortest_edge": 336}, crop_size=336)
image = Image.new("RGB", (64, 3))
print("given:", [image.height, image.width])
print("read:", processor(image, return_tensors="pt").image_sizes[0].tolist())
