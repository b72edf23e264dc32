"""What the board runs at power-on."""

import gc

from config import settings
from recurra_node.sampler import Sampler

KIT_BYTES = 10240  # the largest summary, with its recipes


def main() -> None:
    # The two large blocks are taken first and kept: compiling the other modules leaves the heap in small pieces.
    sampler, kit_room = Sampler(settings), bytearray(KIT_BYTES)
    gc.threshold(4096)  # collecting early keeps free space together
    from recurra_node.node import run

    gc.threshold(16384)
    run(settings, sampler, kit_room)


main()
