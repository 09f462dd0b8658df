"""What the layer's classes share. It needs nothing of BitBake, so it is tested without."""

BBIMPORTS = ["findings", "loader"]
