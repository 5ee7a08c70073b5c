"""Folds a tail of exactly the minimum, which it should keep."""


def chunk_spans(num_samples, chunk_samples, min_tail_samples):
    if num_samples < 0 or chunk_samples < 1:
        raise ValueError("bad sizes")
    begins = list(range(0, num_samples, chunk_samples)) or [0]
    if len(begins) > 1 and num_samples - begins[-1] <= min_tail_samples:
        begins.pop()
    return list(zip(begins, [*begins[1:], num_samples], strict=True))
