"""Running exported models, with no TensorFlow."""
