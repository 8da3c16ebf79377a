"""The default model: its data, augmentation and calibration."""
