"""Threads, signals, forks and memory."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import raygrove
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    "endless",
    [
        lambda scene, rays: scene.count(*rays),
        lambda scene, rays: scene.intersect_all(*rays),
        lambda scene, rays: scene.closest_point(rays[0]),
        lambda scene, rays: raygrove.render(size=(32, 32), spp=2**24),
    ],
    ids=["count", "intersect_all", "closest_point", "render"],
)
def test_other_threads_run_and_ctrl_c_stops_a_long_call(endless, sheets):
    """Each call would take many minutes, and the signal comes from a thread that needs the GIL."""
    scene = raygrove.Scene(np.tile(sheets, (100, 1, 1)), method="brute")
    rays = np.broadcast_to([3, 3, 0], (10**7, 3)), [0, 0, 1]
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.05, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        endless(scene, rays)
    signal.signal(signal.SIGINT, previous)
    assert scene.count([0, 0, 0], [0, 0, 1], tmax=1.5) == 100


def test_queries_see_one_shape_while_another_thread_refits(torus, ring, rays):
    shapes = [np.float32(torus.vertices * scale) for scale in (1, 0.5)]
    answers = [raygrove.Scene(shape, torus.faces).intersect(*rays).t for shape in shapes]
    instanced = raygrove.Scene.from_instances(ring, np.eye(4))

    def ask(scene):
        t = scene.intersect(*rays).t
        return any(np.allclose(t, answer) for answer in answers)

    with ThreadPoolExecutor(3) as pool:
        asked = [pool.submit(ask, scene) for scene in [ring, instanced] * 30]
        turn = 0
        while not asked[-1].done():
            turn += 1
            ring.refit(shapes[turn % 2])
            if turn % 3 == 0:
                instanced.update_instances()
    assert all(future.result() for future in asked)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_worker_processes(start, torus, ring, rays):
    expected = ring.intersect(*rays, threads=4).t
    with multiprocessing.get_context(start).Pool(2) as pool:
        built = pool.apply_async(
            raygrove.Scene, (torus.vertices.view(np.ndarray), torus.faces.view(np.ndarray))
        )
        hits = pool.apply_async(built.get(120).intersect, rays, {"threads": 4})
        assert_array_equal(hits.get(120).t, expected)


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_little_memory_beyond_the_results():
    """The rays would take 160 MB if they were laid out, and the answer takes 5."""
    grown = run_python("""
import numpy as np, raygrove
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
scene, origins = raygrove.Scene(np.eye(3)), np.zeros((2500, 1, 3))
before = peak()
assert scene.occluded(origins, np.ones((2000, 3), int), threads=2).all()
print(peak() - before)
""")
    assert int(grown) < 20_000


def test_calls_keep_no_references(cube):
    good, bad = np.zeros((100, 3)), np.zeros((7, 3))
    before = sys.getrefcount(good), sys.getrefcount(bad)
    for query in cube.intersect, cube.intersect_all, cube.overlap_boxes:
        query(good, good)
        with pytest.raises(ValueError, match="shape"):
            query(good, bad)
    assert (sys.getrefcount(good), sys.getrefcount(bad)) == before


def test_exit_while_a_daemon_thread_queries():
    output = run_python("""
import threading, time, numpy as np, raygrove
scene = raygrove.Scene(np.tile(np.eye(3), (10000, 1)), method="brute")
points = np.broadcast_to(0.0, (10**7, 3))
threading.Thread(target=scene.count, args=(points, [1, 1, 1]), daemon=True).start()
time.sleep(0.05)
print("done")
""")
    assert output == "done\n"
