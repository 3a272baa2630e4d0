"""Writes sunlight.png: the hours of direct sun on a town at the equinox, from dark (none) to
bright (twelve)."""

import numpy as np
import raygrove
from models import block

LATITUDE = np.radians(48)
STEP_HOURS = 0.25

# One cube, instanced as the ground and as each building. X is east, and Z is south.
random = np.random.default_rng(4)
transforms = [np.array([[230, 0, 0, -25], [0, 2, 0, -2], [0, 0, 230, -25]], float)]
for x in range(0, 180, 36):
    for z in range(0, 180, 36):
        width, depth = random.uniform(12, 26, 2)
        height = random.uniform(2.5, 7) ** 2
        transforms.append(np.array([[width, 0, 0, x], [0, height, 0, 0], [0, 0, depth, z]]))
town = raygrove.Scene.from_instances(block(), transforms)

# The study's points are those that a camera sees, so the result is a picture.
origins, directions = raygrove.camera_rays(
    (800, 440), eye=(280, 230, 390), look_at=(92, -14, 95), fov=32
)
hits = town.intersect(origins, directions)
surfaces = town.surfaces(origins, directions, hits)
starts = surfaces.spawn(surfaces.normal)[hits.hit]

sunny_steps = np.zeros(len(starts), np.int16)
for hour in np.arange(6 + STEP_HOURS / 2, 18, STEP_HOURS):
    angle = np.radians(15 * (hour - 12))
    sun = -np.sin(angle), np.cos(angle) * np.cos(LATITUDE), np.cos(angle) * np.sin(LATITUDE)
    sunny_steps += ~town.occluded(starts, sun)
hours = sunny_steps * STEP_HOURS
print(f"{(hours < 6).mean():.0%} of the surface in view gets under six hours of sun")

picture = np.full(directions.shape, 235, np.uint8)
picture[hits.hit] = raygrove.heat_map(hours / 12)
raygrove.save_image("sunlight.png", picture)
