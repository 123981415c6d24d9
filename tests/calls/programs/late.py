"""MPI is loaded late and in no global scope, and called from Python's threads."""
import array
import threading

from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank
received = {}


def swap(tag):
    values = array.array("i", [world.rank] * 3)
    for _ in range(5):
        world.Sendrecv_replace(values, peer, tag, peer, tag)
    received[tag] = values[0]


threads = [threading.Thread(target=swap, args=(tag,)) for tag in (1, 2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
world.Barrier()
assert received == {1: peer, 2: peer}
