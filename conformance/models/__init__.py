"""The models that `--model` names, and the ops that are bound to each."""
