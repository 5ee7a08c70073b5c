"""Synthesise long-form speech and its manifest, for `portproof wer`.

Usage: python benchmarks/make_speech.py FOLDER

Each block of speech.txt, which a model wrote for this purpose, becomes one recording.
Needs espeak-ng.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
from pathlib import Path

WORDS_A_MINUTE = 135


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    folder = parser.parse_args().folder
    if not shutil.which("espeak-ng"):
        parser.error("espeak-ng is not installed")
    if folder.exists():
        parser.error(f"{folder} exists already")
    folder.mkdir(parents=True)

    blocks = Path(__file__).with_name("speech.txt").read_text("utf-8").split("\n\n")
    with (folder / "manifest.jsonl").open("w", encoding="utf-8") as manifest:
        for number, block in enumerate(blocks, 1):
            text, name = " ".join(block.split()), f"talk-{number}.wav"
            speak = ["espeak-ng", "-v", "en-us", "-s", str(WORDS_A_MINUTE), "--stdin", "-w", name]
            subprocess.run(speak, input=text, text=True, cwd=folder, check=True)
            print(json.dumps({"audio_filepath": name, "text": text}), file=manifest)
    print(folder / "manifest.jsonl")


if __name__ == "__main__":
    main()
