"""Following upstream: recording which releases show which finding, and trying the newest."""
