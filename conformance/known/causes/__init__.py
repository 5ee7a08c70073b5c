"""The regions and symptoms that the matchers of several findings share."""
