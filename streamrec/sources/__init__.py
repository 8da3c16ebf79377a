"""Files of joints, read as frames."""
