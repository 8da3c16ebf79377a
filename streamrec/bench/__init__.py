"""What `streamrec bench` measures. It needs no data and no extra."""
