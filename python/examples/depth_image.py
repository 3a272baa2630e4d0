"""Writes depth_image.png: a model's depth beside its normals. usage: depth_image.py [FILE...]"""

import numpy as np
import raygrove
from models import given_or_knot

scene = given_or_knot()
origins, directions = raygrove.camera_rays((400, 360), frame=scene)
hits = scene.intersect(origins, directions)

# The directions have unit length, so t is the distance from the eye.
near, far = hits.t[hits.hit].min(), hits.t[hits.hit].max()
print(f"{hits.hit.mean():.0%} of the pixels hit, from {near:.3g} to {far:.3g} away")
depth = raygrove.heat_map(1 - 0.85 * (hits.t - near) / (far - near))

normals = scene.surfaces(origins, directions, hits).normal
colors = np.where(hits.hit[..., None], 127.5 * (normals + 1), depth).astype(np.uint8)
raygrove.save_image("depth_image.png", np.hstack((depth, colors)))
