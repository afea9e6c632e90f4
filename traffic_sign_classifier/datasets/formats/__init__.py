"""One reader for each way of labelling images."""
