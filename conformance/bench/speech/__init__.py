"""What chunking costs in words: long-form speech through Whisper."""
