"""Makes the README's animation, with Pillow:

streamrec demo --render demo.mp4 && python docs/make_demo_gif.py demo.mp4 docs/demo.gif
"""

import sys

import cv2
import numpy as np
from PIL import Image

SIZE = (640, 360)
EVERY = 3
"""One of so many of the video's 30 frames a second."""
COLOURS = 24
NOISE = 20
"""A pixel that changes by less is the video codec's noise. Holding it still keeps the GIF small."""

video, frames = cv2.VideoCapture(sys.argv[1]), []
while video.grab():
    if video.get(cv2.CAP_PROP_POS_FRAMES) % EVERY == 0:
        small = cv2.resize(video.retrieve()[1], SIZE, interpolation=cv2.INTER_AREA)
        frames.append(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))

backdrop = np.median(frames[::10], axis=0).astype(np.uint8)
sample = Image.fromarray(np.vstack(frames[:: len(frames) // 12]))
palette = sample.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
# The backdrop's dark greys are so alike that they would share one colour.
greys, counts = np.unique(backdrop.reshape(-1, 3), axis=0, return_counts=True)
chosen = (palette.getpalette() or [])[: 3 * COLOURS]
palette.putpalette(greys[np.argsort(-counts)[:4]].ravel().tolist() + chosen)

held, pictures = frames[0], []
for frame in frames:
    for still, noise in ((held, NOISE), (backdrop, NOISE // 2)):
        frame = np.where(cv2.absdiff(frame, still).max(-1, keepdims=True) < noise, still, frame)
    held = frame
    pictures.append(Image.fromarray(held).quantize(palette=palette, dither=Image.Dither.NONE))
pictures[0].save(
    sys.argv[2], save_all=True, append_images=pictures[1:], duration=1000 * EVERY // 30, loop=0
)
