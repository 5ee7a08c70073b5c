"""The files that users save and write: cases, tables of inputs and exports."""
