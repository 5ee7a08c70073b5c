"""Golden ops: plain, slow if need be, and obviously right. One module per op."""
