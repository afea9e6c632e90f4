"""Images, video and boxes: decoding and geometry, with nothing of signs in it."""
