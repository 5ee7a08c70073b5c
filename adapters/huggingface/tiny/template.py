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
            {%- if part['type'] == 'text' -%}
                {{- part['text'] -}}
MARKERS            {%- endif -%}
        {%- endfor -%}
    {%- endif -%}
    {{- ' | ' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
    {{- 'assistant:' -}}
{%- endif -%}
"""
_MARKER = """\
            {%- elif 'MODALITY' in part['type'] -%}
                {{- TEXT -}}
"""


def chat_template(start: str, markers: Mapping[str, str]) -> str:
    """`markers` has what stands for one item of each modality."""
    branches = (
        _MARKER.replace("MODALITY", modality).replace("TEXT", json.dumps(text, ensure_ascii=False))
        for modality, text in markers.items()
    )
    return _TEMPLATE.replace("START", json.dumps(start)).replace("MARKERS", "".join(branches))
