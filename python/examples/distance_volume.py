"""Writes a model's signed distance volume to distance_volume.npy, and three slices of it to
distance_volume.png. usage: distance_volume.py [FILE...]"""

import numpy as np
import raygrove
from models import given_or_knot

scene = given_or_knot()
lower, upper = scene.bounds
size = (upper - lower).max()
pitch = size / 100
axes = [np.arange(a, b, pitch) for a, b in zip(lower - 8 * pitch, upper + 8 * pitch, strict=True)]
volume = scene.signed_distance(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1))
np.save("distance_volume.npy", volume)
print(f"{volume.shape} cells; the model's volume is {(volume < 0).sum() * pitch**3:.4g}")

# The slices are sampled afresh, more finely: blue inside, orange outside, a line every four cells.
x = np.linspace(axes[0][0], axes[0][-1], 270)
y = np.arange(axes[1][-1], axes[1][0], x[0] - x[1])
z = lower[2] + (upper[2] - lower[2]) * np.array([0.2, 0.5, 0.8])
points = np.stack(np.meshgrid(x, y, z), axis=-1)
cells = scene.signed_distance(points).swapaxes(1, 2).reshape(len(y), -1, 1) / pitch
shade = np.tanh(abs(cells) * 1.5) * (1 - 0.3 * np.cos(cells * np.pi / 4) ** 16)
colors = np.where(cells < 0, (90, 160, 255), (250, 200, 140)) * shade
raygrove.save_image("distance_volume.png", colors.astype(np.uint8))
