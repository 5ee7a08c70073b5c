"""A chat template for a model that comes without one."""

from __future__ import annotations

import json
from collections.abc import Mapping

_TEMPLATE = """\
{{- START -}}
{%- for message in messages -%}
    {{- message['role'] + ': ' -}}
    {%- if message['content'] is string -%}
        {{- message['content'] -}}
    {%- else -%}
        {%- for part in message['content'] -%}
            {{- part['text'] if part['type'] == 'text' else MARKER -}}
        {%- endfor -%}
    {%- endif -%}
    {{- ' | ' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
    {{- 'assistant:' -}}
{%- endif -%}
"""


def chat_template(start: str, markers: Mapping[str, str]) -> str:
    """`markers` has what stands for one item of each modality. A part's type may be spelt as
    transformers or as OpenAI has it: "image" or "image_url", "audio" or "input_audio"."""
    choices = (
        f"{json.dumps(text)} if '{kind}' in part['type'] else " for kind, text in markers.items()
    )
    marker = f"({''.join(choices)}'')"
    return _TEMPLATE.replace("MARKER", marker).replace("START", json.dumps(start), 1)
