"""What the board runs at power-on."""

from config import settings
from recurra_node.node import run

run(settings)
