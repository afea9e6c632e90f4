"""The page and the JSON endpoint of `traffic-signs serve`."""
