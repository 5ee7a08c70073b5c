"""How long `--inputs` takes to read a folder of 10,000 files in 14 formats, none with a suffix."""

from __future__ import annotations

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from portproof.conformance.files.media import read_folder

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from media_files import clip, picture, video

FILES = 10_000
SAMPLES = 3 * 48_000


def main() -> None:
    samples = [
        *(picture(kind, 480, 640) for kind in ("JPEG", "PNG", "WEBP", "AVIF", "HEIF")),
        *(clip(*kind, SAMPLES) for kind in (("wav", "pcm_s16le"), ("ipod", "aac"))),
        *(clip(*kind, SAMPLES) for kind in (("ogg", "libopus"), ("mp3", "libmp3lame"))),
        *(clip(*kind, SAMPLES, streamed=True) for kind in (("flac", "flac"), ("adts", "aac"))),
        *(video(kind, "libx264", height=360, width=640) for kind in ("mp4", "mov")),
        video("webm", "libvpx", height=360, width=640),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for number in range(FILES):
            Path(folder, str(number)).write_bytes(samples[number % len(samples)])
        began, used = time.monotonic(), time.process_time()
        records, _ = read_folder(Path(folder))
        wall, cpu = time.monotonic() - began, time.process_time() - used
    kinds = Counter(record.kind for record in records)
    if len(records) != FILES or None in kinds:
        sys.exit(f"some files were not read: {kinds}")
    print(f"{dict(kinds)}: {wall:.1f} s, and {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
