import sys
import tempfile

from PIL import Image, ImageOps
from tensorrt_llm.inputs import load_image
from transformers import image_utils

exif = Image.Exif()
exif[0x0112] = 6  # The camera was held upright.
with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
    Image.new("RGB", (60, 40)).save(file.name, exif=exif)
    theirs = image_utils.load_image(file.name)
    if "--workaround" in sys.argv:
        ImageOps.exif_transpose(Image.open(file.name)).save(file.name)
    ours = load_image(file.name, format="pil")
print("transformers:", theirs.size, "TensorRT-LLM:", ours.size)
